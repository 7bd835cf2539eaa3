import pytest
import torch

from anubad_nmt.training.optimizers import orthogonalize


@pytest.mark.parametrize("shape", [(3, 8, 24), (3, 24, 8)])
def test_orthogonalize_is_near_the_polar_factor(shape):
    matrices = torch.randn(shape, generator=torch.Generator().manual_seed(0))
    left, _, right = torch.linalg.svd(matrices, full_matrices=False)
    assert torch.linalg.matrix_norm(orthogonalize(matrices) - left @ right, 2).max() < 0.35
