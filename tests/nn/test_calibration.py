import numpy as np

from fewtab.nn.calibration import calibration_error, fit_scaling, rescale


def test_scaling_corrects_overconfidence_on_new_examples():
    rng = np.random.default_rng(0)
    chances = rng.uniform(0.3, 0.99, 4000)
    stated, correct = rescale(chances, (3.0, 1.0)), rng.random(4000) < chances
    corrected = rescale(stated[2000:], fit_scaling(stated[:2000], correct[:2000]))
    assert calibration_error(stated[2000:], correct[2000:]) > 0.1
    assert calibration_error(corrected, correct[2000:]) < 0.04


def test_a_few_right_answers_do_not_make_certainty():
    assert rescale([0.6], fit_scaling([0.6] * 5, [True] * 5))[0] < 0.9
