"""The commonest negative words of each language, from which the rest are learned.

The lists are model-written and short on purpose. A word is here only if it nearly always negates:
French "plus" and "personne" are not. `*` stands for any letters, at one end of a word.
"""

from anubad_corpora.text import languages
from anubad_corpora.text.composing import composed

_SEEDS = {
    "af": "nie geen nooit niks niemand sonder",
    "ar": "لا لم لن ليس ليست ولا ولم ولن وليس بدون",
    "as": "নাই নহয় নহ’ব নহ’ল নাছিল নোৱাৰ* নালাগ* নকৰ* নোহোৱা",
    "be": "не ні няма ніколі ніхто нічога без",
    "bg": "не ни няма нямам никога никой нищо нито без",
    "bn": "না নয় নেই নন নাই হয়নি করেনি",
    "ca": "no ni mai ningú sense tampoc",
    "cs": "ne není nejsou nelze nebyl* nemá* nemůž* nikdy nikdo nic žádn* ani bez",
    "da": "ikke ingen intet aldrig hverken uden nej",
    "de": "nicht nichts kein keine keinem keinen keiner keines keinerlei nie niemals niemand* "
    "nirgend* weder ohne nein",
    "el": "δεν δε μην μη όχι ούτε χωρίς",
    # With the contractions as other tokenisers cut them, and as they are typed in haste.
    "en": "not no never cannot nothing none nobody nowhere neither nor without *n't 't &apos;t "
    "dont doesnt didnt isnt arent wasnt werent cant wont couldnt shouldnt wouldnt havent hasnt",
    "es": "no ni nunca jamás nadie nada ningún ninguna ninguno tampoco sin",
    "et": "ei pole mitte ära ärge ega",
    "fa": "نه نیست نیستند نمی* نباید نبود نشد ندارد هرگز بدون",
    "fi": "ei en et emme ette eivät eikä älä älkää ettei ilman",
    "fr": "ne n' n&apos; pas non ni jamais rien aucun aucune sans",
    "gu": "નથી નહીં નહિ ન વગર",
    "he": "לא אין אינו אינה אינם ולא שלא ללא בלי",
    "hi": "नहीं नही न मत बिना",
    "hr": "ne ni nije nisu nisam nema* neće* nemoj* nikad* nitko ništa bez",
    "hu": "nem ne sem se nincs nincsenek soha senki semmi nélkül",
    "id": "tidak tak bukan belum jangan tanpa",
    "it": "non no né mai nessun nessuna nessuno niente nulla senza",
    "ja": "ない なかっ なく なけれ ず ぬ ませ 無い 無く",
    "kn": "ಇಲ್ಲ ಅಲ್ಲ ಬೇಡ *ಿಲ್ಲ *ಬೇಡಿ *ಬಾರದು",
    "ko": "안 못 않* 없* 아니* 아닙* 못하* 못했* 마세요 마십시오",
    "lt": "ne nėra nebuvo negali* niekada niekas nei",
    "lv": "ne nē nav nebija nevar* nekad neviens bez",
    "ml": "ഇല്ല അല്ല *ില്ല *രുത്",
    "mr": "नाही नाहीत नाहीं नये नका नको नव्हत*",
    "ms": "tidak tak bukan belum jangan tiada tanpa",
    "ne": "छैन छैनन् होइन थिएन हुँदैन नगर्*",
    "nl": "niet niets geen nooit niemand nergens noch zonder nee",
    "no": "ikke ikkje ingen intet ingenting aldri verken uten nei",
    "or": "ନାହିଁ ନୁହେଁ ନାହାନ୍ତି ନଥିଲା",
    "pa": "ਨਹੀਂ ਨਾ ਬਿਨਾਂ",
    "pl": "nie ani nigdy nikt nic żaden żadn* bez",
    "pt": "não nem nunca jamais ninguém nada nenhum nenhuma sem",
    "ro": "nu nici niciodată nimeni nimic niciun nicio fără",
    "ru": "не ни нет нельзя никогда никто ничего без",
    "sk": "nie nebol* nemá* nemôž* nikdy nikto nič žiadn* ani bez",
    "sl": "ne ni niso nisem nima* nikoli nihče nič brez",
    "sr": "не ни није нису нема неће никад* без ne ni nije nisu nema neće nikad* bez",
    "sv": "inte ej icke ingen inget inga ingenting aldrig varken nej",
    "sw": "si sio siyo hapana hakuna bila kamwe",
    "ta": "இல்லை அல்ல வேண்டாம் கூடாது முடியாது *ில்லை",
    "te": "లేదు కాదు వద్దు లేకుండా *లేదు *కూడదు *వద్దు",
    "th": "ไม่* อย่า ห้าม",
    "tl": "hindi wala walang huwag",
    "tr": "değil* yok yoktur hayır asla *mıyor *miyor *muyor *müyor *madı *medi *mayın *meyin",
    "uk": "не ні немає ніколи ніхто нічого без",
    "ur": "نہیں نہ مت بغیر",
    "vi": "không chưa chẳng đừng",
    "zh": "不 没 沒 未 无 無 勿 没有 沒有 不是 不能 不要 不会 无法",
}

# Words that often negate their own stem, as "unsafe" does, and that a corpus has too seldom.
_PRIVATIVES = {
    "as": "*হীন",
    "bn": "*হীন",
    "de": "un*lich un*bar un*ig *los",
    "en": "un*able un*ible un*ed un*ful un*ly un*ary im*ible in*ible in*able *less lack* fail* "
    "unable unsafe unfit unknown unwell unclear non",
    "es": "in*ble im*ble",
    "fr": "in*ble im*ble",
    "it": "in*bile im*bile",
    "nl": "on*lijk on*baar *loos",
    "pt": "in*vel im*vel",
}


def privatives(language: str) -> list[str]:
    """The words and patterns that a translation may or may not spell out as a negation."""
    return composed(_PRIVATIVES.get(languages.base(language), "")).split()


def seeds(language: str) -> list[str]:
    """The language's negative words and patterns, in small letters; none if we know none."""
    return composed(_SEEDS.get(languages.base(language), "")).split()
