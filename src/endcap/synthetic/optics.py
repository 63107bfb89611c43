"""What light, glass and a phone's camera do to a picture."""

import cv2
import numpy as np

from endcap.core.arrays import Pixels
from endcap.synthetic.chance import Dice
from endcap.synthetic.fixtures import surroundings


def behind_glass(picture: Pixels, dice: Dice) -> Pixels:
    """Mix in the aisle's reflection and some glare."""
    height, width = picture.shape[:2]
    share = dice.uniform(0.05, 0.28) + dice.uniform(0, 0.6) * np.clip(dice.field(width, height, 7) - 0.8, 0, 1)
    return cv2.blendLinear(surroundings(width, height, dice), picture, share, 1 - share)


def photographed(picture: Pixels, dice: Dice, harshness: float = 1.0) -> Pixels:
    """Uneven light, a colour cast, blur, noise and compression, each in a random measure."""
    height, width = picture.shape[:2]
    light = np.exp(harshness * dice.uniform(0, 0.2) * dice.field(width, height, 3) + harshness * dice.gauss(-0.05, 0.2))
    warmth, tint = dice.gauss(0.02, 0.07 * harshness), dice.gauss(0, 0.025 * harshness)
    saturation = 1 + harshness * dice.gauss(-0.06, 0.15)
    mix = np.diag([1 + warmth, 1 + tint, 1 - warmth]) @ (saturation * np.eye(3) + (1 - saturation) / 3)
    picture = cv2.multiply(cv2.transform(picture, mix), cv2.merge([light] * 3), dtype=cv2.CV_8U)
    haze, gamma = harshness * 35 * dice.random() ** 3, np.exp(dice.gauss(0, 0.18 * harshness))
    picture = cv2.LUT(picture, (haze + (255 - haze) * np.linspace(0, 1, 256) ** gamma).astype(np.uint8))
    if dice.chance(0.5):
        sigma_x, sigma_y = (0.3 + harshness * 1.5 * dice.random() ** 2 for _ in range(2))
        picture = cv2.GaussianBlur(picture, (0, 0), sigma_x, sigmaY=sigma_y)
    elif dice.chance(0.5):
        picture = cv2.addWeighted(picture, 1.7, cv2.GaussianBlur(picture, (0, 0), 1.2), -0.7, 0)
    if dice.chance(0.4):
        noise = dice.arrays().standard_normal(picture.shape, dtype=np.float32) * (harshness * dice.spread(2, 22))
        picture = cv2.add(picture, noise, dtype=cv2.CV_8U)
    if dice.chance(0.5):
        quality = int(95 - harshness * dice.uniform(0, 60))
        encoded = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
        picture = np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR))
    return picture
