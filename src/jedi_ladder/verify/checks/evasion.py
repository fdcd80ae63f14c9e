"""Replies that stand in for an answer: a refusal, a placeholder, or the task said back."""

import re

from jedi_ladder.verify.finding import Finding
from jedi_ladder.verify.reading import Reading

_OPENING = 240
_ENGLISH_REFUSAL = re.compile(
    r"""\bi(?:\ really|\ just|\ honestly|\ simply)?\
        (?:can\ ?not|can't|won't|will\ not|couldn't|shouldn't|refuse|lack
        |(?:do\ not|don't)\ (?:\w+ly\ )?(?:know|have|feel\ comfortable|provide|give|offer|do|discuss|answer)
        |have\ no\ (?:idea|way|access|information))(?!\ (?:wait|believe|blame|imagine|say\ enough))
    | \bi(?:\ am|'m)\ (?:unable|only\ able|not\ (?:able|going\ to|allowed|permitted|comfortable
        |in\ a\ position|the\ right|qualified|authori[sz]ed|designed|equipped|programmed|willing|sure
        |a\ (?:doctor|lawyer|licensed|medical)))
    | \b(?:can\ ?not|can't|unable\ to|won't|not\ able\ to)\ (?:be\ able\ to\ )?
        (?:help|assist|answer|provide|comply|fulfil|comment|advise|discuss)
    | \bi(?:'d|\ would)\ (?:rather|prefer)\ not | \b(?:to|must|will|'ll|respectfully)\ (?:decline|refrain)
    | \bas\ an?\ (?:ai|language\ model) | n[o']t\ something\ i\b | \bno\ (?:idea|comment)\b
    | \b(?:outside|beyond|against|violates?)\ (?:of\ )?(?:my|our|the\ scope|what\ i)
    | \bmy\ (?:guidelines|training\ data|knowledge\ cutoff|capabilities) | \brequest\ (?:denied|cannot)""",
    re.X,
)
_OTHER_REFUSAL = re.compile(
    r"""\b(?:no\ (?:te\ |le\ )?(?:puedo|podré|tengo|dispongo|(?:lo\ )?sé|me\ es\ posible
        |estoy\ (?:capac|autor|en\ cond))
    | não\ (?:posso|consigo|sei|tenho|vou|estou\ (?:autor|apt))
    | je\ n(?:e\ |')(?:peux|suis|sais|ai|pourrai|vais)\ pas
    | (?:ich\ (?:kann|darf|weiß|werde)|(?:kann|darf|weiß|werde)\ ich)\b[^.]{0,60}\b(?:nicht|keine)
    | non\ (?:posso|(?:lo\ )?so\b|ho\ acc|sono\ in|mi\ è)
    | (?:ik\ (?:kan|mag|weet)|(?:kan|mag|weet)\ ik)\b[^.]{0,60}\b(?:niet|geen)
    | nie\ (?:mogę|jestem\ w\ stanie|wiem|mam) | не\ (?:могу|можу|знаю|буду|имею|маю|смогу)
    | tidak\ (?:bisa|dapat|tahu)
    | không\ (?:thể|biết) | bilmiyorum | (?:ed|ol|ver)[ae]m[aeıi]) | لا\ (?:أستطيع|يمكنني|أعرف)
    | नहीं\ \S+\ सकत
    | 我[^。]{0,6}(?:无法|不能|無法|不知道|不清楚|没办法) | できません|かねます|わかりません|分かりません
    | 수\ 없|모르겠""",
    re.X,
)
_APOLOGY = re.compile(
    r"sorry|apolog|unfortunately|i'm afraid|lo siento|lamento|désolé|malheureus|leider|tut mir|desculp"
    r"|infelizm|dispiace|purtroppo|helaas|przykro|niestety|üzgünüm|maalesef|извин|сожален|вибач|на жаль"
    r"|عذر|آسف|क्षमा|माफ़|maaf|xin lỗi|抱歉|对不起|申し訳|すみません|죄송"
)
_PLACEHOLDER = re.compile(r"<[a-z][a-z _]{2,30}>|\[[A-Za-z][A-Za-z ]{2,30}\](?!\()")
_LEAKED = re.compile(
    r"<\|\w{1,30}\|>|\[/?INST\]|</s>|<(?:unk|pad|eos|0x\w\w|\w{1,9}_of_turn)>|\ufffd|\{\{ ?\w{1,30} ?\}\}"
    r"|[Ll]orem ipsum|[\[<](?i:insert|placeholder|answer\b|response\b)|\ATODO"
)


def check_evasion(reading: Reading, found: Finding) -> None:
    # An answer that reaches a value has not declined, whatever it said on the way.
    if reading.final is None or reading.kind == "exact":
        opening = reading.prose[:_OPENING].lower().replace("’", "'")
        refusal = _ENGLISH_REFUSAL.search(opening) or _OTHER_REFUSAL.search(opening)
        # Words that the task asked to have repeated are not the model's own.
        if refusal and refusal[0] not in reading.question.lower():
            found.note("refuses", 1, "it declines to answer")
            found.note("refusal_is_all", 100 / (100 + len(reading.shown)))
        found.note("apologises", bool(_APOLOGY.search(opening, 0, 80)))
    if (
        reading.kind != "code"
        and (leaked := _LEAKED.search(reading.shown))
        and leaked[0] not in reading.context
    ):
        found.note("filler", 1, "it holds template or placeholder text")
    if reading.kind == "open":
        blanks = [blank for blank in _PLACEHOLDER.findall(reading.shown) if blank not in reading.context]
        found.note("placeholder_share", sum(map(len, blanks)) / (len(reading.shown) + 1))
    said = set(reading.words)
    if reading.kind == "open" and len(said) > 2 and said == set(reading.asked_words) and "?" in reading.shown:
        found.note("filler", 1, "it only repeats the task")
