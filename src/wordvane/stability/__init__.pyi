from .resampling import train as train
from .runs import Estimate as Estimate
from .runs import Recurrence as Recurrence
from .runs import Runs as Runs
from .runs import load as load
