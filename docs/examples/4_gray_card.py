"""
A gray card
===========

Gray-World within a mask is the colour of what lies there. Here the white of the cup's rim serves
as the card.
"""

import numpy as np
from matplotlib import pyplot
from skimage import data

import colorconstancy as cc

photo = data.coffee()
card = np.zeros(photo.shape[:2], bool)
card[24:36, 260:310] = True
light = cc.estimate_illuminant(photo, "gray_world", mask=card)
kelvin, tint = cc.color.illuminant_to_temperature(light)

figure, (before, after) = pyplot.subplots(1, 2, figsize=(9, 3.4), layout="constrained")
before.imshow(photo)
before.contour(card, [0.5], colors="blue")
before.set(title=f"The card reads {kelvin:.0f} K", xticks=[], yticks=[])
after.imshow(cc.apply_white_balance(photo, light))
after.set(title="Balanced", xticks=[], yticks=[])
