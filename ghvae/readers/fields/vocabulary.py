"""The names of columns that are usual for each role, and the words that suggest one."""

import unicodedata
from functools import lru_cache

WHAT = "(post|tweet|status|comment|message|review|toot|record|item|submission)"
_PRODUCT = (
    "(app|application|game|product|company|business|firm|employer|airline|bank|hotel|restaurant)"
)
_CLASS = "(p|prob|proba|probability|score|sentiment|roberta|bert|vader)?"

# Best first. The order is fixed, since a change would read a source's next file by other columns.
USUAL = {
    "id": f"idstr id cmtid {WHAT}id(str)? id{WHAT} uri 微博id mid",
    "time": f"""createdutc createdat {WHAT}?created(at|on|time|date|utc)?(utc|iso)?
        完整日期 (微博)?发布时间 {WHAT}?(datetime|timestamp)(utc|ms)?
        (date|time)?(published|posted|publish|publication|creation|create|pub)(at|on|date|time)?
        date(created|utc) {WHAT}?date {WHAT}?time(utc)? 日期 时间 日時 datum fecha(hora)? data
        zeit(punkt|stempel)? day ts at epoch unixtime""",
    "clock": f"time timeofday uhrzeit zeit hora heure 时间 {WHAT}(created)?time created?time",
    "zone": "time?zone(name|offset)? tz(name|offset)? (utc|gmt)offset zeitzone 时区",
    "text": f"""fulltext text {WHAT}(text|content|body) rawcontent body selftext content
        tweets? message comment post review caption (微博)?(正文|(中文)?内容) texte texto testo
        tekst inhalt kommentar comentario commentaire mensaje nachricht 本文 textoriginal
        textdisplay sentence snippet clean(ed)?(text|tweet)""",
    "title": f"""title headline {WHAT}(title|headline|summary) subject summary titel titre titulo
        标题 заголовок""",
    "topic": "topic topicname brand ticker thema tema sujet 主题",
    "product": f"{_PRODUCT}(name|title) {_PRODUCT} packagename (app|game)id",
    "author": """author (author|user)?(username|screenname|handle) authorname user (author|user)id
        account(acct|name)? 发布人账号 用户昵称 用户id autor auteur""",
    "score": f"""sentimentscore (vader|sentiment)?compound(score)? (sentiment)?polarity(score)?
        score sentimentvalue vader(score)? sentiment {WHAT}sentiment(score)?""",
    "label": """sentiment(label|class|category) sentiment label [a-z]+sentiment polarity
        情感(倾向)? sentimiento sentimento stimmung tonalit(y|e|at)""",
    "stars": "stars starrating rating reviewrating overall",
    "verdict": """votedup up (is|do|would|reviews?do)?recomm?[ae]nd(e|ed|s|ation|ado)?(ind)?
        ispositive""",
    "positive": f"{_CLASS}pos(itive)?{_CLASS}",
    "negative": f"{_CLASS}neg(ative)?{_CLASS}",
    "repost": "is(retweet|repost|reblog) retweetedstatusid(str)?",
    "url": f"""permalink(url)? {WHAT}(url|link|permalink) url link (direct|web|share|twitter)url
        (original|mention|article)(url|link) 链接""",
    # Beside one of these, `score` counts votes even where it happens to lie within -1 and 1.
    "votes": "subreddit(id)? upvoteratio ups numcomments",
}


@lru_cache(maxsize=4096)
def squash(name: str) -> str:
    letters = unicodedata.normalize("NFKD", name).casefold()
    return "".join(filter(str.isalnum, letters))


def word_set(words: str) -> frozenset[str]:
    return frozenset(map(squash, words.split()))


POSTS = word_set("post tweet status comment message review toot submission mention feedback")
PEOPLE = word_set(
    """author user username reviewer commenter sender from owner poster creator uploader customer
    consumer member profile account influencer nickname screenname buyer guest requester
    contributor автор"""
)
# A name with one of these words is about something other than the post.
OTHER_THINGS = word_set(
    """reply replies replied response answer developer dev seller parent root quoted quote retweeted
    referenced mentioned video product item company business place hotel restaurant app game movie
    book channel thread conversation forum group page source query search topic image photo media
    film album thumbnail avatar attachment attachments entities translated translation order ticket
    session"""
)
# Times of the export, of a later change, or of what the post is about.
OTHER_TIMES = word_set(
    """scraped scrape scraping crawled crawl fetched fetch collected collection retrieved retrieval
    indexed exported export extracted extraction imported ingested inserted loaded downloaded added
    processed captured seen deleted expires last first joined birth experience event visit visited
    stay stayed travel trip flown watched purchase purchased release released start end played
    zone version signup registered duration length elapsed runtime position offset"""
)
CHANGED = word_set("updated update edited edit modified changed")
CREATED = word_set(
    """created create creation published publish publication pub posted submit submitted sent
    written reviewed commented taken"""
)
TIMES = word_set(
    """date time datetime timestamp ts dt epoch unix unixtime utc gmt millis when ctime fecha datum
    tanggal waktu tarih дата время"""
)
TEXTS = [  # best first
    word_set("text txt body content contents"),
    word_set("comment message msg review post tweet"),
    word_set("comments reviews feedback verbatim opinion ulasan komentar yorum avis"),
    word_set("sentence snippet excerpt"),
    word_set("description desc caption"),
]
TITLES = word_set("title headline header heading")
DERIVED = word_set(
    """opening short preview clean cleaned cleaning processed preprocessed normalized lemmatized
    stemmed tokens tokenized"""
)
MAY_OWN_TEXT = word_set("user customer guest reply")
NOT_TEXT = word_set(
    """id ids url link count num number type date time at language lang length title rating score
    label name status sentiment format header heading headline"""
)
# The two halves of a review that has no one text.
PROS, CONS = (
    word_set("pros pro liked positive positives"),
    word_set("cons con disliked negative negatives"),
)
NAMING = word_set(
    "name username nickname nick screen screenname handle display full unique login title"
)
FILLERS = word_set("meta attributes info data details extra raw snippet")
RATINGS = word_set(
    """rating ratings star stars rate bubbles bewertung sterne nota estrellas estrelas
    calificacion puntuacion puan оценка рейтинг 评分 星级 별점 평점 評価"""
)
AROUND_A_RATING = (
    POSTS | PEOPLE | word_set("reviews overall score value im given numeric bubble of out 5 10")
)
SENTIMENTS = word_set("sentiment sentimen senti tone tonality тональность")
NOT_A_LABEL = word_set("confidence conf prob probability gold reason id count model")
# Patterns for what is counted: audiences, best first, and the kinds of reaction.
AUDIENCES = ["reach", "impressions?", "views?|plays?|阅读数", "engagements?|interactions?"]
REACTIONS = [
    "likes?|liked|favou?rites?|faves?|digg|thumbsup|ups|upvotes?|votes?(up)?|helpful(votes?)?"
    "|useful|reactions?|点赞数?",
    "retweets?|reposts?|reblogs?|shares?|forwards?|转发数",
    "reply|replies|comments?|评论数",
    "quotes?",
]
AROUND_A_COUNT = word_set(
    """count counts num number n of total public metrics statistics stats snippet top level actual
    post tweet review twitter estimated estimate potential data"""
)
PERSONAL = word_set(
    """email mail phone telephone tel fax whatsapp address street postcode zip zipcode postal ip ssn
    passport iban birth birthday birthdate dob coord coords coordinates lat latitude lon lng
    longitude geo gps password passwd token secret cookie surname firstname lastname bio biography
    avatar 邮箱 电话 手机号 telefon telefono"""
)
PERSONAL_PHRASE = (
    r"(first|last|full|given|family|real)name|(mobile|cell|card|account|contact)(number|no)$"
    r"|creditcard|apikey|(device|advertising)id$|e?mailaddr|phonenum|ipaddr"
)
# What may be kept of an author: what sorts people into groups, and not what tells who they are.
GROUPING = (
    "country|region|state|city|location|lang|locale|zone|verified|bot$|type|tier|plan|segment|flair"
)
KNOWN = POSTS.union(
    PEOPLE, OTHER_THINGS, OTHER_TIMES, CHANGED, CREATED, TIMES, *TEXTS, NOT_TEXT, NAMING, RATINGS
)
