def test_the_demo_tells_the_whole_story_and_keeps_off_a_real_vault(heldout, home, monkeypatch):
    monkeypatch.setattr("bot.courier.PACE", 0)
    monkeypatch.setenv("HELDOUT_DATABASE_URL", f"sqlite:///{home / 'real.db'}")

    ran = heldout("demo")

    assert (ran.code, list(home.iterdir())) == (0, [])
    story = ran.out
    for beat in (
        "SIMULATED",
        "Use mid for payslips",
        "1  ruled out",
        "/heldout which model should we use for pay slips?",
        "Use large for contracts",
        "Use mid for contracts",
        "mid got worse at payslips",
        "Better than the best so far",
        "has learnt sealed text",
        "heldout audit verify",
    ):
        assert beat in story
        story = story[story.index(beat) :]
