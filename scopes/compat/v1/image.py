"""Images, with TensorFlow 1's arguments."""

from scopes.image import *

# isort: split
from scopes.compat.v1.wide_adapters import resize_images, resize_images as resize
from scopes.ops.image import resize_bilinear, resize_nearest_neighbor
