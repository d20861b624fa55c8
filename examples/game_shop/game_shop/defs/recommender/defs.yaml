type: steamrec_dagster.SteamrecComponent

attributes:
  key_prefix: steam
  deps: [plays]
  settings:
    source: sqlite:///data/shop.db
    query: plays
    store: data/store
    top_k: 10
    plugins: game_shop.plugins
