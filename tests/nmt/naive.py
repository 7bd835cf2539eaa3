"""The network again, one sentence at a time, from torch's own parts and the paper's formulas."""

import torch
import torch.nn.functional as functional

from anubad_nmt.data.subwords import START


def logits(model, example):
    source = _encode(model, model.encoder, example.source, example.first_position)
    states = _embed(model, [START, *example.target[:-1]], 0)
    for layer in model.decoder:
        normed = layer.self_norm(states)
        states = states + _attend(model, layer.self_attention, normed, normed, causal=True)
        normed = layer.source_norm(states)
        c = c_s = _attend(model, layer.source_attention, normed, source)
        if layer.reads_context:
            context = _encode(model, model.context_encoder, example.context, 0)
            c_r, gate = _attend(model, layer.context_attention, normed, context), layer.gate
            g = torch.tanh(c_r @ gate.w_r.T + c_s @ gate.w_s.T) + gate.b_g
            c = g * (c_r @ gate.w_t.T) + (1 - g) * (c_s @ gate.w_u.T)
        states = _feed_forward(layer, states + c)
    return model.decoder_norm(states) @ model.embedding[model.outputs].T


def _embed(model, ids, first):
    width = model.config.width
    positions = torch.arange(first, first + len(ids))[:, None]
    angles = positions / 10_000 ** (torch.arange(0, width, 2) / width)
    words = model.embedding[[int(token) for token in ids]]
    return words * width**0.5 + torch.cat([angles.sin(), angles.cos()], 1)


def _encode(model, encoder, ids, first):
    states = _embed(model, ids, first)
    for layer in encoder.layers:
        normed = layer.self_norm(states)
        states = _feed_forward(layer, states + _attend(model, layer.self_attention, normed, normed))
    return encoder.norm(states)


def _attend(model, attention, states, memory, causal=False):
    def heads(rows, projection):
        return (rows @ projection.weight.T).view(len(rows), model.config.heads, -1).transpose(0, 1)

    keys, values = heads(memory, attention.key), heads(memory, attention.value)
    queries = heads(states, attention.query)
    attended = functional.scaled_dot_product_attention(queries, keys, values, is_causal=causal)
    return attended.transpose(0, 1).flatten(1) @ attention.output.weight.T


def _feed_forward(layer, states):
    norm, up, _, down = layer.feed_forward
    return states + (norm(states) @ up.weight.T).relu() @ down.weight.T
