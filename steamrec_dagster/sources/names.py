"""The header names that are known. To teach steamrec another, add it here.

Names are compared on their letters and digits alone. Each role has its names in ranks, best first: an id
outranks a display name. Two columns of one rank that disagree are a question for the user.
"""

import re

SESSION_START_NAMES = (
    "startedat starttime sessionstart sessionstarttime starttimestamp startts startat starttimeutc startutc "
    "logintime launchedat"
)
START_NAMES = f"{SESSION_START_NAMES} start startdate started begin"
SNAPSHOT_NAMES = "snapshotdate snapshotat snapshot exportdate exportedat asof scrapedat collectedat fetchedat"

# These names mean other things too, so they count only over the right kind of value.
VAGUE_APP_ID_NAMES = "gameid itemid productid"
VAGUE_REVIEW_NAMES = "recommendation rating"
VAGUE_DATE_NAMES = "time createdat created"
VAGUE_HOURS_NAMES = "value hour"

LOG_NAMES = {
    "user_id": (
        "userid steamid steamid64 authorsteamid playerid accountid customerid uid usersteamid steamidnumber "
        "steamuserid steam64 playersteamid memberid reviewerid authorid profileid useruuid playeruuid",
        "user player account customer member",
        "username playername personaname displayname nickname accountname",
    ),
    "game": (
        "game gametitle gamename appname itemname productname",
        "title games item product asin parentasin",
        "name",
    ),
    "app_id": ("appid steamappid gameappid", VAGUE_APP_ID_NAMES),
    "action": ("action behavior behaviour behaviorname behaviourname",),
    "purchase": ("purchase purchased owned",),
    "play": ("play played",),
    "refund": ("refunded isrefunded refundedat refunddate",),
    "wishlist": ("wishlisted iswishlisted inwishlist onwishlist wishlist",),
    "review": ("isrecommended recommended votedup liked recommend", VAGUE_REVIEW_NAMES),
    "date": (
        START_NAMES,
        "timestamp datetime ts playedat eventtime eventtimestamp occurredat purchasedat timestampcreated "
        "unixreviewtime unixtimestampcreated timestampms timestamputc eventts unixtime orderedat acquiredat",
        "date day dt playdate sessiondate eventdate purchasedate posted dateposted reviewdate "
        f"orderdate transactiondate dateplayed playedon dateadded dateacquired activitydate {SNAPSHOT_NAMES}",
        VAGUE_DATE_NAMES,
    ),
    "time_of_day": (f"{START_NAMES} time",),
    "end": (
        "endedat endtime end sessionend sessionendtime endtimestamp endts endat enddate ended "
        "endtimeutc endutc stoppedat stoptime finishedat logouttime",
    ),
    "last_played": ("rtimelastplayed lastplayed lastplayedat authorlastplayed",),
    "session": ("sessionid playsessionid sessionuuid", "eventid playid"),
}
CATALOG_NAMES = {
    "released": ("releasedate daterelease released releaseyear year",),
    "developer": ("developer developers studio",),
    "publisher": ("publisher publishers",),
    "genres": ("genres genre",),
    "tags": ("steamspytags tags populartags",),
    "categories": ("categories",),
    "price": ("initialprice price priceoriginal originalprice pricefinal priceoverview",),
    "reviews": ("userreviews reviews",),
    "positive": ("positiveratings positive",),
    "negative": ("negativeratings negative",),
}

DATE_PARTITIONS = ("date", "dt", "ds", "year", "month", "day", "hour")
"""Folders with these keys date a file, as a date in its name does."""

UNITS_PER_HOUR = {"hours": 1, "minutes": 60, "seconds": 3_600, "milliseconds": 3_600_000}
UNIT_OF_EXPORTER = {"playnite": "seconds"}
"""Programs that name themselves above the header, and their unit of playtime."""

# A column of playtime is named with a unit and these words alone, so `hours_last_two_weeks` is not one.
_PLAYTIME_WORDS = (
    "(?:played|play|time|game|total|forever|lifetime|cumulative|onrecord|session|duration|length|elapsed|spent"
    "|author|user|in|of)*"
)
_UNIT_NAMES = {
    "hours": ("hours|hrs|hour(?=played)", "h|hr|hour"),
    "minutes": ("minutes|mins", "m|min|minute"),
    "seconds": ("seconds|secs", "s|sec|second"),
    "milliseconds": ("milliseconds|millis|msec", "ms"),
}
_PLAYTIME = "playtime|timeplayed|timespent|duration|sessionlength|sessiontime"

SAYS_SESSIONS = "session|duration|elapsed"
SAYS_TOTALS = "forever|total|lifetime|cumulative|onrecord"
MAY_BE_PLAYTIME = "time|hour|minute|second|duration|mins|secs|hrs"
IS_NO_PLAYTIME = (
    "id$|^unnamed|^index|rating|score|star(?!t)|overall|weight|rank|priority|price|amount|cost|paid|revenue"
    "|discount|usd|eur$|quantity|count|^num|votes|helpful|funny|year|^age$|^page|zone"
)
NOT_OWNING = "refund(ed|s)?|return(ed|s)?|cancell?ed|chargeback|wish(list(ed|s)?)?"


def key(name: str) -> str:
    """RecBole writes a type after each name: `user_id:token`."""
    return re.sub(r"[\W_]", "", re.sub(r":(token|float)(_seq)?$", "", name.casefold()))


def playtime_unit(name: str) -> str | None:
    """The unit that a column's name gives: "" for a playtime that names none, and None for anything else."""
    name = key(name)
    for unit, (word, abbreviation) in _UNIT_NAMES.items():
        if re.fullmatch(f"{_PLAYTIME_WORDS}(?:{word}){_PLAYTIME_WORDS}", name):
            return unit
        if re.fullmatch(f"{_PLAYTIME_WORDS}(?:{_PLAYTIME}|played)(?:in)?(?:{abbreviation})", name):
            return unit
    if not (re.fullmatch(_PLAYTIME_WORDS, name) and re.search(_PLAYTIME, name)):
        return None
    return "minutes" if "forever" in name else ""  # Steam's `playtime_forever` counts minutes.


_KNOWN = {"id", *VAGUE_HOURS_NAMES.split()} | {
    name for ranks in (LOG_NAMES | CATALOG_NAMES).values() for rank in ranks for name in rank.split()
}


def is_known(name: str) -> bool:
    return key(name) in _KNOWN or playtime_unit(name) is not None
