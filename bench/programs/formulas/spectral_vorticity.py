"""Two-dimensional turbulence, by a pseudo-spectral method."""

from typing import Any

import numpy as np


def run() -> tuple[Any, ...]:
    N, nu, dt = 128, 1e-3, 5e-3
    x = np.linspace(0, 2 * np.pi, N, endpoint=False)
    X, Y = np.meshgrid(x, x, indexing="ij")
    k = np.fft.fftfreq(N, 1 / N)
    kx, ky = k[:, None], k[None, :]
    k2 = kx**2 + ky**2
    inv = 1 / np.where(k2 == 0, 1, k2)
    dealias = (np.abs(kx) < N / 3) & (np.abs(ky) < N / 3)
    w_hat = np.fft.fft2(np.sin(X) * np.cos(2 * Y) + 0.5 * np.cos(3 * X + 1) * np.sin(Y))

    def rhs(w_hat: Any) -> Any:
        psi = w_hat * inv
        u = np.fft.ifft2(1j * ky * psi).real
        v = np.fft.ifft2(-1j * kx * psi).real
        wx = np.real(np.fft.ifft2(1j * kx * w_hat))
        wy = np.real(np.fft.ifft2(1j * ky * w_hat))
        return -np.fft.fft2(u * wx + v * wy) * dealias - nu * k2 * w_hat

    for _ in range(80):
        w_hat = w_hat + dt * rhs(w_hat + 0.5 * dt * rhs(w_hat))
    w = np.fft.ifft2(w_hat).real
    return w, np.abs(np.fft.fftshift(w_hat)) ** 2 / N**4
