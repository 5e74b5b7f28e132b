"""scull.torch against torch.nn, and against numerical gradients."""

import itertools

import pytest

import scull

torch = pytest.importorskip("torch", reason="needs PyTorch")
pack_sequence = torch.nn.utils.rnn.pack_sequence
PackedSequence = torch.nn.utils.rnn.PackedSequence
close = torch.testing.assert_close

LENGTHS = [2, 5, 1, 5, 3]
cells = pytest.mark.parametrize("name", ["GRU", "LSTM"])


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(0)


def randn(*shape):
    return torch.randn(*shape, dtype=torch.float64, requires_grad=True)


def pack(rows):
    return pack_sequence(rows.split(LENGTHS), enforce_sorted=False)


def pair(name, *arguments, **options):
    theirs = getattr(torch.nn, name)(*arguments, **options).double()
    ours = getattr(scull.torch, name)(*arguments, **options).double()
    ours.load_state_dict(theirs.state_dict())
    return ours, theirs


def flat(module, x, states):
    lstm = module.mode == "LSTM"
    y, last = module(x, (tuple(states) if lstm else states[0]) if states else None)
    return [y.data if isinstance(y, PackedSequence) else y, *(last if lstm else [last])]


@cells
@pytest.mark.parametrize("form", ["packed", "padded", "batch_first", "unbatched"])
@pytest.mark.parametrize(
    ("layers", "bidirectional", "bias", "with_states"),
    [(1, False, True, False), (2, True, True, True), (3, False, False, True)],
)
def test_matches_torch(name, form, layers, bidirectional, bias, with_states):
    ours, theirs = pair(name, 3, 4, layers, bias, form == "batch_first", 0, bidirectional)
    x = randn({"packed": (16, 3), "unbatched": (6, 3), "padded": (6, 5, 3)}.get(form, (5, 6, 3)))
    batch = () if form == "unbatched" else (5,)
    count = with_states * (1 + (name == "LSTM"))
    states = [randn(layers * (1 + bidirectional), *batch, 4) for _ in range(count)]

    def run(module):
        outputs = flat(module, pack(x) if form == "packed" else x, states)
        loss = sum(output.sin().sum() for output in outputs)
        return outputs, torch.autograd.grad(loss, [x, *states, *module.parameters()])

    close(run(ours), run(theirs))
    with torch.no_grad():
        given = pack(x) if form == "packed" else x
        close(flat(ours, given, states), flat(theirs, given, states))


@cells
def test_gradcheck(name):
    ours, _ = pair(name, 2, 2, 2, bidirectional=True)
    states = [randn(4, 5, 2) for _ in range(1 + (name == "LSTM"))]

    # gradcheck perturbs the parameters in place, so the module sees that.
    def run(x, *_):
        return tuple(flat(ours, pack(x), states))

    inputs = (randn(16, 2), *states, *ours.parameters())
    assert torch.autograd.gradcheck(run, inputs, fast_mode=True)


@cells
def test_ragged_input_may_have_empty_sequences(name):
    ours, theirs = pair(name, 3, 4, bidirectional=True)
    x = randn(16, 3)
    y, _ = ours(scull.Ragged.from_lengths(x, [0, *LENGTHS]))
    assert y.lengths.tolist() == [0, *LENGTHS]
    close(y.values, torch.cat([theirs(sequence)[0] for sequence in x.split(LENGTHS)]))


@cells
def test_dropout_comes_between_layers_in_training_only(name):
    ours, theirs = pair(name, 3, 4, 2, dropout=1.0, bidirectional=True)
    x = pack(randn(16, 3))
    trained = flat(ours, x, [])
    close(trained, flat(theirs, x, []))
    close(flat(ours.eval(), x, []), flat(theirs.eval(), x, []))
    assert not torch.allclose(trained[0], flat(ours, x, [])[0])


def test_a_weight_changed_before_backward_is_noticed():
    ours, _ = pair("GRU", 3, 4)
    y, _ = ours(randn(2, 1, 3))
    with torch.no_grad():
        ours.weight_hh_l0.add_(1)
    with pytest.raises(RuntimeError, match="inplace"):
        y.sum().backward()


def test_bad_arguments():
    with pytest.raises(ValueError, match="rnn"):
        scull.torch.GRU(3, 4)(torch.zeros(2, 1, 5))
    with pytest.raises(ValueError, match="state"):
        scull.torch.GRU(3, 4)(torch.zeros(2, 1, 3), torch.zeros(2, 1, 4))
    with pytest.raises(ValueError, match="state"):
        scull.torch.GRU(3, 4)(pack(torch.zeros(16, 3)), torch.zeros(1, 6, 4))
    with pytest.raises(NotImplementedError, match="proj_size"):
        scull.torch.LSTM(3, 4, proj_size=2)(torch.zeros(2, 1, 3))


POOLS = {
    "sum": lambda s: s.sum(0),
    "mean": lambda s: s.mean(0),
    "max": lambda s: s.amax(0),
    "min": lambda s: s.amin(0),
    "sqrt": lambda s: s.sum(0) / len(s) ** 0.5,
    "first": lambda s: s[0],
    "last": lambda s: s[-1],
}


@pytest.mark.parametrize("kind", ["sum", "mean", "max", "sqrt", "first", "last"])
@pytest.mark.parametrize("wrap", [pack, lambda x: scull.Ragged.from_lengths(x, LENGTHS)])
def test_sequence_pool(kind, wrap):
    x = randn(16, 2)
    expected = torch.stack([POOLS[kind](s) for s in x.split(LENGTHS)])
    close(scull.torch.sequence_pool(wrap(x), kind), expected)
    assert torch.autograd.gradcheck(lambda x: scull.torch.sequence_pool(wrap(x), kind), [x])


@pytest.mark.parametrize("kind", ["sum", "mean", "max", "min"])
def test_segment_pool(kind):
    x, ids = randn(16, 2), torch.arange(5).repeat_interleave(torch.tensor(LENGTHS))
    expected = torch.stack([POOLS[kind](s) for s in x.split(LENGTHS)])
    close(scull.torch.segment_pool(x, ids, kind), expected)
    assert torch.autograd.gradcheck(lambda x: scull.torch.segment_pool(x, ids, kind), [x])


@pytest.mark.parametrize("wrap", [pack, lambda x: scull.Ragged.from_lengths(x, LENGTHS)])
def test_crf_loss(wrap):
    x, transition, labels = randn(16, 2), randn(4, 2), torch.randint(2, (16,))

    def score(rows, path):
        steps = sum(transition[2 + a, b] for a, b in itertools.pairwise(path))
        ends = transition[0, path[0]] + transition[1, path[-1]]
        return ends + steps + rows[range(len(rows)), list(path)].sum()

    def by_every_path(rows, tags):
        paths = itertools.product(range(2), repeat=len(rows))
        return torch.stack([score(rows, p) for p in paths]).logsumexp(0) - score(rows, tags)

    def loss(x, transition):
        return scull.torch.crf_loss(wrap(x), transition, wrap(labels))

    parts = zip(x.split(LENGTHS), labels.split(LENGTHS), strict=True)
    close(loss(x, transition), torch.stack([by_every_path(r, t.tolist()) for r, t in parts]))
    assert torch.autograd.gradcheck(loss, [x, transition])
