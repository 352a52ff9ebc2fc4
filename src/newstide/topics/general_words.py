"""English words that say nothing of a text's subject. The lists are model-written."""

BOILERPLATE = frozenset(
    """
    advertisement advertisements afp alerts caption click comments content continued contributed
    cookies copyright courtesy credit download editing embed enlarge font getty gt hide href http
    https iframe image images inbox javascript loading login lt newsletter newsletters photo photos
    playback podcast read replay reporting reserved reuters sign subscribe subscriber subscription
    toggle transcript unsupported video videos watch watched
    """.split()
)

# A topic that leads with one of these gathers texts by their credit, rubric or markup.
MARKERS = frozenset(
    term.strip()
    for term in """
    afp, agence france-presse, ap, associated press, bloomberg news, canadian press, cp, dpa,
    reuters, upi, xinhua, briefing, briefs, corrections, digest, factbox, instant view,
    news summary, roundup, amp, br, gt, href, lt, nbsp, quot
    """.split(",")
)

_SAYING = """
    according acknowledge add admit agree announce announcement answer argue argument ask bless call
    cite comment confirm decline describe detail discuss discussion express explain familiar hear
    inform information insist interview invite mention note quote recommend recommendation refer
    remark reply report reporter request respond response source speak spokesman spokeswoman
    statement submit suggest suggestion talk tell thank urge warn word write
"""
_THINKING = """
    assume attention believe concern consider consideration decide decision doubt expect feel forget
    guess happy hope idea imagine know like mean opinion question realize reason regard remember
    sense sure think thought understand view want wish wonder
"""
_HEADLINE = """
    aim apologize battle boost criticism criticize decline drop eye fall fear gain hit jump loom
    rise risk slam slip struggle surge victory voice vow warning weigh win worry
"""
_DOING = """
    able act action allow appear begin bring carry change come continue create effort end face find
    follow happen help hold include involve keep lead leave let live look lose meet move need offer
    open plan present provide pull push put reach receive remain require return run see seek send
    set shall show sit stand start stay step stop try turn use wait walk work
"""
_VAGUE = """
    actually bad basically best better big bit case certain certainly chance clear close condition
    country course different difficult easy effect exactly example fact far fine general gonna good
    great guy hard high important interest interesting issue kind large level life likely little
    long look lot low major man matter maybe measure moment nation national necessary new nice
    number oh ok okay old part people person place point possible power pretty probably problem
    process proper proposal public purpose result simple simply situation small sort stuff subject
    system thing true way well world wrong yeah yes
"""
_TIME_AND_AMOUNT = """
    afternoon ago amount annual average billion century current daily day decade earlier early
    estimate evening first fiscal future half hour hundred increase late later latest million minute
    month morning night past percent period preceding previous recent recently second soon thousand
    time today tomorrow tonight total week weekend year yesterday
"""
GENERAL = frozenset(
    " ".join([_SAYING, _THINKING, _HEADLINE, _DOING, _VAGUE, _TIME_AND_AMOUNT]).split()
)

# In the American press, which most English corpora are from, any subject brings these.
HOME_COUNTRY = frozenset(["America", "American", "Americans", "States", "U.S.", "United States"])
