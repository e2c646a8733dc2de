from random import Random

from bot.multimap import MultiMap


def test_it_agrees_with_a_dict_of_sets_as_keys_fill_and_empty():
    random, actual, expected = Random(1), MultiMap(lambda value: value), {}
    for _ in range(5000):
        key = random.choice([1, 3, 30])
        value, values = random.randrange(key), expected.setdefault(key, set())
        (actual.remove if value in values else actual.add)(key, value)
        values ^= {value}

        if values and random.random() < 0.3 and value not in values:
            old = random.choice(sorted(values))
            actual.exchange(key, old, value)
            values ^= {old, value}

        assert sorted(actual.get(key)) == sorted(values)
        assert (key in actual) == bool(values)
