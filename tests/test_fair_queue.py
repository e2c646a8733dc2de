from collections import Counter

from bot.fair_queue import FairQueue, Share, Urgency


def served(queue, turns):
    order = []
    for _ in range(turns):
        order.append(queue.take())
        queue.finish(order[-1])
    return order


def filled(*shares, each=200):
    queue = FairQueue(places=6, places_per_lane=4)
    for share in shares:
        for number in range(each):
            queue.put((share, number), share)
    return queue


def test_the_urgent_go_first_and_the_routine_still_get_turns():
    routine, warning, critical = (Share(u, "") for u in (Urgency.ROUTINE, Urgency.WARNING, Urgency.CRITICAL))
    order = [share for share, _ in served(filled(routine, warning, critical), 162)]
    assert order[0] == critical
    assert Counter(order) == {critical: 128, warning: 32, routine: 2}


def test_a_lane_saves_up_nothing_while_it_is_idle():
    busy, idle = Share(Urgency.WARNING, "busy"), Share(Urgency.WARNING, "idle")
    queue = filled(busy)
    queue.put("early", idle)
    served(queue, 100)
    for number in range(50):
        queue.put((idle, number), idle)
    assert Counter(share for share, _ in served(queue, 20))[busy] >= 8


def test_a_latecomer_does_not_wait_for_a_storm_and_latecomers_do_not_starve_it():
    queue = filled(*(Share(Urgency.WARNING, "", group) for group in range(50)), each=1)
    order = []
    for number in range(50):
        queue.put(number, Share(Urgency.WARNING, "", f"late-{number}"))
        order += served(queue, 2)
        assert number in order
    assert sum(isinstance(each, tuple) for each in order) == 50


def test_what_hangs_leaves_places_for_other_groups_and_lanes():
    queue = filled(Share(Urgency.CRITICAL, "logs", "far"))
    assert len(list(iter(queue.take, None))) == 2
    for number in range(20):
        queue.put(number, Share(Urgency.CRITICAL, number % 2, number))
    assert len(list(iter(queue.take, None))) == 4
    queue.put("other", Share(Urgency.ROUTINE, "other"))
    assert queue.take() == "other"


def test_an_item_moves_up_for_a_more_urgent_claim_and_is_served_once():
    queue = filled(Share(Urgency.WARNING, ""), each=5)
    for urgency in (Urgency.ROUTINE, Urgency.CRITICAL, Urgency.INFO):
        queue.put("shared", Share(urgency, ""))
    assert served(queue, 6)[0] == "shared"
    assert queue.take() is None
