"""The taste clusters of the sample, and the words that its titles are made of."""

from typing import NamedTuple


class Taste(NamedTuple):
    genre: str
    tags: tuple[str, ...]
    hours: float
    """How long its typical game is played."""
    studios: tuple[str, ...]
    first_words: tuple[str, ...]
    last_words: tuple[str, ...]


TASTES = (
    Taste(
        genre="Strategy",
        tags=("Turn-Based", "4X", "Historical"),
        hours=7,
        studios=("Long Table", "Inkwell Works"),
        first_words=("Amber", "Marble", "Saffron", "Winter", "Copper", "Ivory"),
        last_words=("Dominion", "Senate", "Dynasties", "Banners", "Provinces", "Treaty"),
    ),
    Taste(
        genre="RPG",
        tags=("Fantasy", "Open World", "Story Rich"),
        hours=8,
        studios=("Moth and Lantern", "Ninth Hearth"),
        first_words=("Thornwick", "Emberfen", "Gloamwood", "Rookmere", "Ashenmoor", "Wyrmhollow"),
        last_words=("Saga", "Oath", "Pilgrims", "Chronicle", "Heirs", "Ballad"),
    ),
    Taste(
        genre="Action",
        tags=("FPS", "Tactical", "Multiplayer"),
        hours=4,
        studios=("Loud Pixel", "Flashpoint Nine"),
        first_words=("Cobalt", "Tungsten", "Zenith", "Monsoon", "Kestrel", "Granite"),
        last_words=("Breach", "Vanguard", "Crossfire", "Squadron", "Outpost", "Recoil"),
    ),
    Taste(
        genre="Casual",
        tags=("Puzzle", "Relaxing", "Minimalist"),
        hours=1.5,
        studios=("Small Hours", "Teaspoon Games"),
        first_words=("Origami", "Pebble", "Prism", "Button", "Café", "Domino"),
        last_words=("Riddles", "Parade", "Tangle", "Garden", "Carousel", "Knots"),
    ),
    Taste(
        genre="Simulation",
        tags=("Farming", "Management", "Building"),
        hours=5,
        studios=("Wheelbarrow", "Sunday Orchard"),
        first_words=("Turnip", "Clover", "Honeybee", "Bramble", "Fjällby", "Apricot"),
        last_words=("Acres", "Meadows", "Market", "Railway", "Harvest", "Homestead"),
    ),
    Taste(
        genre="Racing",
        tags=("Driving", "Arcade", "Sports"),
        hours=2.5,
        studios=("Hairpin Studio", "Fifth Gear North"),
        first_words=("Gravel", "Sunset", "Tundra", "Cañón", "Harbour", "Alpine"),
        last_words=("Derby", "Slipstream", "Circuit", "Sprint", "Convoy", "Chicane"),
    ),
    Taste(
        genre="Adventure",
        tags=("Point & Click", "Mystery", "Detective"),
        hours=2,
        studios=("Foghorn Tales", "Paper Raven"),
        first_words=("Foxglove", "Lamplight", "Velvet", "Château", "Seaglass", "Midwinter"),
        last_words=("Alibi", "Letters", "Inquest", "Secret", "Séance", "Lodger"),
    ),
    Taste(
        genre="Indie",
        tags=("Space", "Roguelike", "Sci-fi"),
        hours=3,
        studios=("Tin Satellite", "Far Parallax"),
        first_words=("Quasar", "Perihelion", "Comet", "Nebula", "Umbra", "Pulsar"),
        last_words=("Salvage", "Drifters", "Couriers", "Foundry", "Castaway", "Beacon"),
    ),
)
