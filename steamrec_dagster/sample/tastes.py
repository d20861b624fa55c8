"""The taste clusters of the sample, and the words that its titles are made of."""

from typing import NamedTuple


class Taste(NamedTuple):
    genre: str
    tags: str
    hours: float
    """How long its typical game is played."""
    studios: str
    first_words: str
    last_words: str


TASTES = (
    Taste(
        "Strategy",
        "Turn-Based;4X;Historical",
        7,
        "Long Table;Inkwell Works",
        "Amber Marble Saffron Winter Copper Ivory",
        "Dominion Senate Dynasties Banners Provinces Treaty",
    ),
    Taste(
        "RPG",
        "Fantasy;Open World;Story Rich",
        8,
        "Moth and Lantern;Ninth Hearth",
        "Thornwick Emberfen Gloamwood Rookmere Ashenmoor Wyrmhollow",
        "Saga Oath Pilgrims Chronicle Heirs Ballad",
    ),
    Taste(
        "Action",
        "FPS;Tactical;Multiplayer",
        4,
        "Loud Pixel;Flashpoint Nine",
        "Cobalt Tungsten Zenith Monsoon Kestrel Granite",
        "Breach Vanguard Crossfire Squadron Outpost Recoil",
    ),
    Taste(
        "Casual",
        "Puzzle;Relaxing;Minimalist",
        1.5,
        "Small Hours;Teaspoon Games",
        "Origami Pebble Prism Button Café Domino",
        "Riddles Parade Tangle Garden Carousel Knots",
    ),
    Taste(
        "Simulation",
        "Farming;Management;Building",
        5,
        "Wheelbarrow;Sunday Orchard",
        "Turnip Clover Honeybee Bramble Fjällby Apricot",
        "Acres Meadows Market Railway Harvest Homestead",
    ),
    Taste(
        "Racing",
        "Driving;Arcade;Sports",
        2.5,
        "Hairpin Studio;Fifth Gear North",
        "Gravel Sunset Tundra Cañón Harbour Alpine",
        "Derby Slipstream Circuit Sprint Convoy Chicane",
    ),
    Taste(
        "Adventure",
        "Point & Click;Mystery;Detective",
        2,
        "Foghorn Tales;Paper Raven",
        "Foxglove Lamplight Velvet Château Seaglass Midwinter",
        "Alibi Letters Inquest Secret Séance Lodger",
    ),
    Taste(
        "Indie",
        "Space;Roguelike;Sci-fi",
        3,
        "Tin Satellite;Far Parallax",
        "Quasar Perihelion Comet Nebula Umbra Pulsar",
        "Salvage Drifters Couriers Foundry Castaway Beacon",
    ),
)
