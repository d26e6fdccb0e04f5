from qverdict.execution.backlog import Backlog


def test_a_worker_keeps_to_one_split_until_none_is_untouched():
    def task(key):
        return type("Task", (), {"locality": key[0], "group": key[1]})

    given_up = set()
    backlog = Backlog(
        {split + model: task(split + model) for split in "12" for model in "abcd"}, given_up
    )
    assert [backlog.take(worker)[0] for worker in "xyx"] == ["1a", "2a", "1b"]
    given_up.add("c")
    assert [backlog.take("x")[0] for _ in range(3)] == ["1d", "2b", "2d"]
    assert backlog.take("y") is None
