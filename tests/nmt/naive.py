"""The network again, one sentence at a time, from torch's own parts and the paper's formulas."""

import torch
import torch.nn.functional as functional

from anubad_nmt.data.subwords import START


def log_probabilities(model, example):
    """(target tokens, vocabulary) three times: the network's, the output layer's without the
    pointer, and that of writing a token and not copying it."""
    source = _encode(model, model.encoder, example.source, example.first_position)
    states = _embed(model, [START, *example.target[:-1]], 0)
    if model.config.has_context_encoder:
        context = _encode(model, model.context_encoder, example.context, -example.draft_start)
    features = guide_features(example) if model.config.has_pointer else None
    steps = range(len(states))
    for layer in model.decoder:
        normed = layer.self_norm(states)
        bias = _bias(model, steps, steps, [(0, 0), (1, -1)])
        bias = bias.masked_fill(torch.ones_like(bias, dtype=bool).triu(1), -torch.inf)
        states = states + _attend(model, layer.self_attention, normed, normed, bias)
        normed = layer.source_norm(states)
        diagonal = [step / model.config.length_ratio for step in steps]
        places = [example.first_position + at for at in range(len(source))]
        bias = _bias(model, diagonal, places, [(0, 0), (0.5, 0)])
        c = c_s = _attend(model, layer.source_attention, normed, source, bias)
        if features is not None:
            bias = features @ (8 * layer.feature_bias.weight).view(model.config.heads, -1).T
            c = c_s + _attend(model, layer.context_attention, normed, context, bias.movedim(2, 0))
        elif layer.reads_context:
            c_r, gate = _attend(model, layer.context_attention, normed, context), layer.gate
            g = torch.tanh(c_r @ gate.w_r.T + c_s @ gate.w_s.T) + gate.b_g
            c = g * (c_r @ gate.w_t.T) + (1 - g) * (c_s @ gate.w_u.T)
        states = _feed_forward(layer, states + c)
    states = model.decoder_norm(states)
    logits = states @ model.embedding.T + _lexical_prior(model, example.source)
    if features is None:
        return logits.log_softmax(1), logits.log_softmax(1), logits.log_softmax(1)
    pointer, guide = model.pointer, torch.from_numpy(example.context).long()
    keys = model.embedding[guide] + context @ pointer.key.T / model.config.width**0.5
    copies = states @ keys.T + (features * (states @ pointer.mix.T + pointer.bias)[:, None]).sum(2)
    mass = logits.exp().index_add(1, guide, copies.exp())
    total = mass.sum(1, keepdim=True).log()
    return mass.log() - total, logits.log_softmax(1), logits - total


def guide_features(example):
    """(target tokens, guide tokens, features), each by its definition."""
    guide, start, rows = example.context.tolist(), example.draft_start, []
    parts, length = (guide[:start], guide[start:]), len(guide) - start
    for step in range(len(example.target)):
        output, row = [START, *example.target[:step].tolist()], []
        for in_draft, text in enumerate(parts):
            used = [output.count(t) >= text[: at + 1].count(t) for at, t in enumerate(text)]
            for at in range(len(text)):
                before = [START, *text[:at]]
                matches = [output[-n:] == before[-n:] for n in (1, 2, 3)]
                follows_used = used[at - 1] if at else in_draft
                row.append(
                    [
                        *matches,
                        used[at],
                        follows_used and not used[at],
                        in_draft * min(1, abs(step - at) / length),
                        in_draft * (at == length - 1) * used[:-1].count(False) / length,
                        not in_draft,
                        1,
                    ]
                )
        rows.append(row)
    return torch.tensor(rows, dtype=torch.float32)


def _lexical_prior(model, source):
    if not model.config.lexical_prior:
        return 0
    prior, expected = model.lexical_prior, [0.0] * model.config.vocabulary
    for subword in source.tolist():
        table = prior.targets[subword].tolist(), prior.chances[subword].tolist()
        for target, chance in zip(*table, strict=True):
            expected[target] += chance
    return 0.7 * torch.log(1 + torch.tensor(expected).clamp(max=1) / (prior.rates + 0.01))


def _embed(model, ids, first):
    width = model.config.width
    positions = torch.arange(first, first + len(ids))[:, None]
    angles = positions / 10_000 ** (torch.arange(0, width, 2) / width)
    words = model.embedding[[int(token) for token in ids]]
    return words * width**0.5 + torch.cat([angles.sin(), angles.cos()], 1)


def _encode(model, encoder, ids, first):
    states = _embed(model, ids, first)
    bias = _bias(model, range(len(ids)), range(len(ids)), [(0, 0), (1, -1)])
    for layer in encoder.layers:
        normed = layer.self_norm(states)
        attended = _attend(model, layer.self_attention, normed, normed, bias)
        states = _feed_forward(layer, states + attended)
    return encoder.norm(states)


def _bias(model, queries, keys, heads):
    """The position bias of heads that each have a slope and an offset."""
    penalties = [
        [[min(slope * abs(key - query - offset), 8.0) for key in keys] for query in queries]
        for slope, offset in heads
    ]
    return -torch.tensor(penalties, dtype=torch.float32) * model.config.position_bias


def _attend(model, attention, states, memory, bias=None):
    def heads(rows, projection):
        return (rows @ projection.weight.T).view(len(rows), model.config.heads, -1).transpose(0, 1)

    keys, values = heads(memory, attention.key), heads(memory, attention.value)
    queries = heads(states, attention.query)
    attended = functional.scaled_dot_product_attention(queries, keys, values, bias)
    return attended.transpose(0, 1).flatten(1) @ attention.output.weight.T


def _feed_forward(layer, states):
    norm, up, _, down = layer.feed_forward
    return states + (norm(states) @ up.weight.T).relu() @ down.weight.T
