"""The parts of English names, and the names that are made of common words."""

import polars as pl

TITLES = frozenset(
    """
    ayatollah chairman chairwoman chancellor commissioner counsel director dr gen general gov
    governor judge justice king leader mayor minister mr mrs ms mullah officer pope president prince
    queen rep secretary sen senator sheik sir speaker
    """.split()
)
PARTICLES = frozenset({"bin", "ibn", "von"})
COMPANY_ENDINGS = ("co", "corp", "inc", "llc", "ltd", "plc")

# The list is model-written. It decides only where a corpus has no running text to go by.
_NAMES = """
African Union, Air Force, Arab League, Arab Spring, Atlantic City, Bank of America, Bank of England,
Big Ten, Border Patrol, Boston Marathon, Buenos Aires, Capitol Hill, Catholic Church,
Central America, Central Park, City Council, City Hall, Civil War, Coast Guard, Cold War,
Defense Department, Democratic Party, Downing Street, East Africa, East Timor,
European Central Bank, European Union, Fed, Federal Reserve, Fire Department, Fort Hood, Fox News,
Gaza Strip, General Assembly, General Electric, General Motors, Great Britain, Green Party,
Gulf War, Homeland Security, House of Commons, House of Lords, Islamic Jihad, Islamic State,
Ivory Coast, Jong Un, Justice Department, Labour Party, Latin America, Long Island, Lower Manhattan,
Middle East, Muslim Brotherhood, National Guard, New Delhi, New England, New Hampshire, New Jersey,
New Mexico, New Orleans, New York, New York City, New York Times, New Yorkers, New Zealand,
North Africa, North America, North Carolina, North Dakota, North Korea, North Korean,
Northern Alliance, Northern Ireland, Oklahoma City, Palestinian Authority, Patriot Act,
Pearl Harbor, Persian Gulf, Police Department, Port Authority, Premier League, Red Cross, Red Sea,
Republican Party, Secret Service, Security Council, Silicon Valley, Social Security, South Africa,
South America, South Asia, South Carolina, South Dakota, South Korea, South Korean, South Sudan,
Southeast Asia, Soviet Union, State Department, State of the Union, Staten Island, Super Bowl,
Supreme Court, Tea Party, Times Square, Trade Center, Trump, Turkey, United Kingdom, United Nations,
United States, Vietnam War, Wall Street, West Africa, West Bank, West Virginia, White House,
World Bank, World Cup, World Series, World Trade, World Trade Center, World War, World War II
"""


def with_known_names(written: pl.Expr, unsure: pl.Expr) -> pl.Expr:
    """Give the known names in these terms their capitals, in the terms that are `unsure`."""
    names = sorted((f" {name.strip()} " for name in _NAMES.split(",")), key=len, reverse=True)
    padded = " " + written + " "
    known = padded.str.replace_many(names, names, ascii_case_insensitive=True, leftmost=True)
    return pl.when(unsure).then(known.str.strip_chars(" ")).otherwise(written)
