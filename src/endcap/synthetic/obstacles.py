"""What stands between the camera and a shelf: shoppers, trolleys, cartons and boards."""

import cv2
import numpy as np

from endcap.core.arrays import Array, Pixels
from endcap.synthetic.artwork import Design, Sheet, front_print
from endcap.synthetic.chance import Colour, Dice, shaded
from endcap.synthetic.lettering import Typefaces, text_mask, word

_SKINS = [(236, 196, 170), (215, 165, 130), (170, 118, 85), (105, 68, 48)]
_HAIRS = [(20, 16, 14), (20, 16, 14), (70, 45, 28), (190, 155, 95), (175, 172, 170)]


def obstacle(dice: Dice, faces: Typefaces) -> tuple[Pixels, float]:
    """An RGBA picture, and its height in millimetres."""
    draw, height_mm = dice.choices([(_shopper, 1700), (_trolley, 950), (_cartons, 1000), (_board, 800)], [5, 3, 1, 1])[
        0
    ]
    return draw(dice, faces), height_mm


def _shopper(dice: Dice, faces: Typefaces) -> Pixels:
    figure = np.zeros((640, 400, 4), np.uint8)
    skin, hair = (_cloth(shaded(dice.choice(tones), dice.uniform(0.6, 1.08)), dice) for tones in (_SKINS, _HAIRS))
    coat, trousers = _garment(dice, faces), _cloth(dice.choice([(45, 60, 95), dice.grey(10, 70), dice.colour()]), dice)
    half, hem, lean = dice.uniform(38, 78), dice.uniform(300, 430), dice.gauss(0, 14)

    def limb(material: Pixels, joints: Array, thickness: float) -> None:
        shape = cv2.polylines(np.zeros((640, 400), np.uint8), [joints.astype(np.int32)], False, 255, int(thickness))
        roundness = cv2.distanceTransform(shape, cv2.DIST_L2, 3)[shape > 0, None] / (thickness / 3)
        figure[shape > 0] = np.insert(material[shape > 0] * (0.7 + 0.3 * roundness.clip(0, 1)), 3, 255, axis=1)

    for side in (-1, 1):
        hip = 200 + side * half * 0.45
        limb(
            trousers,
            np.array([[hip, 320], [dice.gauss(hip, 10), 480], [dice.gauss(hip, 25), 610]]),
            dice.uniform(42, 62),
        )
    head = np.array([[200 + lean, 38], [200 + lean, 58]])
    limb(skin, head + np.array([[0, 0], [0, 50]]), 34)
    limb(skin, head, 60)
    limb(hair, head + np.array([[0, -4], [dice.gauss(0, 8), dice.choice([-24, -8, 0, 50])]]), 64)
    limb(coat, np.array([[200 + lean, 105 + half], [200, hem - half * 0.6]]), 2 * half)
    for side in (-1, 1):
        turns = side * np.cumsum(
            [dice.uniform(0.05, 0.3) if dice.chance(0.7) else dice.uniform(0.3, 2), dice.gauss(0, 0.5)]
        )
        steps = np.column_stack([np.sin(turns), np.cos(turns)]) * (70, 110)
        arm = np.cumsum([[200 + lean + side * half * 0.85, 135], *steps], axis=0)
        limb(skin, arm, 27)
        limb(coat, arm[:2] if dice.chance(0.4) else arm * 0.9 + arm[0] * 0.1, dice.uniform(34, 46))
    if dice.chance(0.3):
        x, y = dice.gauss(200, 50), dice.uniform(170, 380)
        limb(_garment(dice, faces), np.array([[x, y], [x, y + 50]]), 90)
    return figure


def _cloth(colour: Colour, dice: Dice) -> Pixels:
    folds = cv2.resize(dice.field(400, 160, dice.randint(12, 40)), (400, 640)) + dice.field(400, 640, 5)
    return np.asarray(np.clip(colour * (1 + dice.uniform(0.02, 0.16) * folds[..., None]), 0, 255), np.uint8)


def _garment(dice: Dice, faces: Typefaces) -> Pixels:
    cloth, pattern = (
        _cloth(dice.choice([dice.colour(), dice.grey(8, 90), shaded(dice.colour(), 0.6)]), dice),
        dice.random(),
    )
    step, ink = dice.randint(6, 40), np.array(dice.colour()) // 2
    if pattern < 0.25:
        cloth[np.arange(640) % step < step / 2] = cloth[np.arange(640) % step < step / 2] // 2 + ink
    if 0.12 < pattern < 0.3:
        cloth[:, np.arange(400) % step < step / 2] = cloth[:, np.arange(400) % step < step / 2] // 2 + ink
    if pattern > 0.8:
        cloth[170:210, 155:245][np.asarray(text_mask(word(dice), faces.pick(dice), 1).resize((90, 40))) > 128] = 2 * ink
    return cloth


def _trolley(dice: Dice, faces: Typefaces) -> Pixels:
    width = dice.randint(240, 440)
    cart, wire = np.zeros((400, width, 4), np.uint8), (*dice.choice([dice.grey(120, 240)] * 2 + [dice.colour()]), 255)
    for _ in range(dice.choice([0, 2, 6, 14])):
        wide, high = dice.randint(40, 110), dice.randint(50, 130)
        x, y = dice.randint(20, width - 20 - wide), dice.randint(100, 230 - min(high, 129))
        cart[y : y + high, x : x + wide] = np.insert(
            front_print(Design.random(dice), wide, high, faces), 3, 255, axis=2
        )
    step, thick = dice.randint(8, 20), dice.randint(1, 4)
    for shift in (0, dice.randint(5, 30)):  # The near side and the far side.
        for x in range(10, width - 10, step):
            cv2.line(cart, (x, 50 - shift), (int(30 + 0.85 * x), 240 - shift), wire, thick)
        for y in range(50, 241, dice.choice([step, 47, 95])):
            cv2.line(cart, (10 + y // 10, y - shift), (width - 10 - y // 14, y - shift), wire, thick + 1)
    cv2.polylines(cart, [np.array([[8, 20], [50, 240], [30, 360], [width - 20, 360]])], False, wire, 9)
    cv2.line(cart, (0, 20), (dice.choice([40, width]), 20), (*dice.colour(), 255), 14)
    for x in (40, width - 35):
        cv2.circle(cart, (x, 380), 19, (30, 30, 30, 255), -1)
    return cart


def _cartons(dice: Dice, faces: Typefaces) -> Pixels:
    pile, y = np.zeros((400, 260, 4), np.uint8), 400
    while y > 140:
        wide, high = dice.randint(170, 260), dice.randint(80, 140)
        card = shaded((185, 145, 98), dice.uniform(0.6, 1.2))
        sheet, x = Sheet(wide, high, card), dice.randint(0, 260 - wide)
        sheet.patch((0.5, 0.5, 1, 1), card, outline=shaded(card, 0.5))
        sheet.patch((0.5, 0.15, 0.12, 0.3), shaded(card, 1.2))
        sheet.write(
            text_mask(word(dice), faces.pick(dice), 1), (dice.uniform(0.3, 0.7), 0.6, 0.4, 0.2), dice.grey(0, 60)
        )
        pile[y - high : y, x : x + wide] = np.insert(sheet.pixels(), 3, 255, axis=2)
        y -= high
    return pile


def _board(dice: Dice, faces: Typefaces) -> Pixels:
    """A pillar, a door or a cover: anything plain."""
    colour = dice.choice([dice.grey(), dice.colour()])
    plain = _cloth(colour, dice) if dice.chance(0.5) else np.full((640, 400, 3), colour, np.uint8)
    return np.insert(plain[:, : dice.randint(150, 400)], 3, 255, axis=2)
