from .curves import losses as losses
from .heat_maps import attention as attention
from .heat_maps import similarities as similarities
from .planes import analogies as analogies
from .planes import word_map as word_map
from .plot import Plot as Plot
