from afterdraw.experiments.questions import EXPERIMENT


def test_the_agent_learns_to_ask_a_cheap_question():
    arms = EXPERIMENT.tables["Cheap question"]
    learned = arms["Learns whether to ask"](0).figures
    assert learned["share asked"] > 0.9
    for rival in ("Never asks", "Labelled episodes only"):
        assert learned["return"] > arms[rival](0).figures["return"] + 0.4


def test_it_guesses_when_the_question_is_dear():
    arms = EXPERIMENT.tables["Dear question"]
    learned, always = (arms[arm](0).figures for arm in ("Learns whether to ask", "Always asks"))
    assert (learned["share asked"], always["share asked"]) == (0, 1)
    assert learned["return"] > always["return"] + 0.1
