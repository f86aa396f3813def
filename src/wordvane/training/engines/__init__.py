"""The ways to run a method's updates: on threads, in lockstep, on a cluster or on a GPU. They know no method."""
