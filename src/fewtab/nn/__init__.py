"""The parts that both models share: BERT, packing, the vocabulary, the training loop and calibration."""
