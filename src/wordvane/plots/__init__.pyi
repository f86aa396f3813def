from .curves import losses as losses
from .grids import attention as attention
from .grids import similarities as similarities
from .planes import analogies as analogies
from .planes import word_map as word_map
from .plot import Plot as Plot
