"""The local web page. It is thin: every number comes from the library."""
