"""Fitting one hidden layer of rectified units to soft yes-or-no answers, by Adam."""

import numpy as np

BATCH, RATE, MOMENTA = 512, 4e-3, (0.9, 0.99)
DECAY = 0.15  # of the weights, for each unit of the learning rate
JITTER = 0.1  # noise on the inputs, in their deviations, against overfitting


def fit(inputs, answers, importance, units, epochs, seed=0):
    """The inputs' means; weights of (input, unit) for centred inputs; biases; output; constant."""
    rng = np.random.default_rng(seed)
    mean = np.average(inputs, axis=0, weights=importance)
    spread = np.sqrt(np.average((inputs - mean) ** 2, axis=0, weights=importance)) + 1e-6
    inputs = ((inputs - mean) / spread).astype(np.float32)
    importance = importance / importance.mean()
    shapes = (inputs.shape[1], units), units, units, 1
    parameters = [rng.normal(0, 0.1, shape).astype(np.float32) for shape in shapes]
    momenta, powers = ([np.zeros_like(p) for p in parameters] for _ in range(2))
    jitter = rng.normal(0, JITTER, (16 * BATCH, inputs.shape[1])).astype(np.float32)
    steps = epochs * len(inputs) // BATCH
    for step in range(steps):
        rows, first = rng.integers(len(inputs), size=BATCH), rng.integers(15 * BATCH)
        batch = inputs[rows] + jitter[first : first + BATCH]
        gradients = _gradients(parameters, batch, answers[rows], importance[rows])
        rate = RATE * min(step / 200, 1 - step / steps)
        for parameter, gradient, momentum, power in zip(parameters, gradients, momenta, powers):
            momentum += (1 - MOMENTA[0]) * (gradient - momentum)
            power += (1 - MOMENTA[1]) * (gradient * gradient - power)
            parameter -= rate * (momentum / (np.sqrt(power) + 1e-8) + DECAY * parameter)
    hidden, biases, output, constant = parameters
    return mean, hidden / spread[:, None], biases, output, float(constant[0])


def _gradients(parameters, inputs, answers, importance):
    """Of the cross-entropy."""
    hidden, biases, output, constant = parameters
    units = np.maximum(inputs @ hidden + biases, 0)
    errors = (1 / (1 + np.exp(-(units @ output + constant))) - answers) * importance / len(inputs)
    back = errors[:, None] * output * (units > 0)
    return inputs.T @ back, back.sum(axis=0), errors @ units, errors.sum(keepdims=True)
