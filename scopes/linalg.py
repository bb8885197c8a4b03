"""Linear algebra."""

from scopes.ops.clip import global_norm
from scopes.ops.contraction import cross, einsum, matvec, tensordot
from scopes.ops.decompositions import (
    cholesky,
    cholesky_solve,
    det,
    eigh,
    eigvalsh,
    inv,
    logdet,
    lstsq,
    pinv,
    qr,
    slogdet,
    solve,
    svd,
    triangular_solve,
)
from scopes.ops.linalg import matmul
from scopes.ops.matrices import (
    adjoint,
    band_part,
    diag,
    diag_part,
    eye,
    matrix_transpose,
    set_diag,
    tensor_diag,
    tensor_diag_part,
    trace,
)
from scopes.ops.statistics import l2_normalize, norm
