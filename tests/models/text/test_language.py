"""The sentences are model-written."""

import pytest

from lahjat.models.text.language import is_arabic
from lahjat.models.text.words import split_words

PERSIAN = [
    "امروز هوا خیلی خوب است",
    "من به مدرسه می‌روم",
    "سلام حال شما چطور است",
    "دوستت دارم",
    "این کتاب مال من است",
    "فردا با هم حرف میزنیم",
    "نمیدونم کی میای",
    "دلم برات تنگ شده",
    "قیمت دلار دوباره بالا رفت",
    "صبح بخیر عزیزم",
    "الان کجایی",
    "دولت قانون جدید را تصویب کرد",
    "تیم ملی فوتبال برنده شد",
    "ممنون از لطف شما",
]
URDU = [
    "آج موسم بہت اچھا ہے",
    "آپ کیسے ہیں",
    "میرا نام علی ہے",
    "کل ملاقات ہوگی",
    "اس کا نام کیا",
    "عید کی مبارک باد",
]
ARABIC = [
    "کیف حالک یا صدیقی",
    "شلونچ",
    "گلتلك چان زين",
    "پاچة",
    "ڨالي ما نجيش",
    "شفت الڤيديو",
    "باش نمشي غدوة",
    "انا رايح در بالك",
    "من وين انت",
]


def arabic(text):
    return is_arabic(split_words([text]))[0]


@pytest.mark.parametrize("text", PERSIAN + URDU)
def test_persian_and_urdu_are_not_arabic_on_any_keyboard(text):
    assert not arabic(text)
    assert not arabic(text.replace("ی", "ي").replace("ک", "ك"))


@pytest.mark.parametrize(
    "text", ["", "hello", "https://t.co/x", "@USER URL", "😂", "ههههه خخخخ هاهاها", "و ١٢٣"]
)
def test_a_text_without_real_words_is_not_arabic(text):
    assert not arabic(text)


@pytest.mark.parametrize("text", ARABIC)
def test_arabic_stays_arabic_with_persian_letters_or_shared_words(text):
    assert arabic(text)
