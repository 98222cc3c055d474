"""Fits a curve to data from a file, then plots and tabulates it."""

import os
import tempfile
from typing import Any

import matplotlib
import numpy as np

matplotlib.use("Agg")
import matplotlib.pyplot as plt
import pandas as pd
from scipy.optimize import curve_fit


def model(t: Any, a: Any, tau: Any, w: Any) -> Any:
    return a * np.exp(-t / tau) * np.cos(w * t)


def run() -> tuple[Any, ...]:
    t = np.linspace(0, 10, 5000)
    y = model(t, 2.0, 3.0, 5.0) + 0.05 * np.sin(1000 * t**2)
    with tempfile.TemporaryDirectory() as d:
        np.savetxt(os.path.join(d, "a.csv"), np.column_stack([t, y]), delimiter=",", header="t,y")
        t, y = np.loadtxt(os.path.join(d, "a.csv"), delimiter=",", unpack=True)
        popt, _ = curve_fit(model, t, y, p0=[1.5, 2.5, 4.9])
        resid = y - model(t, *popt)
        np.savez(os.path.join(d, "fit.npz"), popt=popt, resid=resid)
        resid = np.load(os.path.join(d, "fit.npz"))["resid"]
        fig, ax = plt.subplots(1, 3)
        ax[0].plot(t, y, label=f"rms {np.sqrt(np.mean(resid**2)):.3f}")
        ax[1].hist(y, bins=30)
        ax[2].imshow(np.outer(y[:100], y[:100]))
        fig.savefig(os.path.join(d, "a.png"))
        plt.close(fig)
    df = pd.DataFrame({"t": t, "y": y, "second": np.floor(t).astype(int)})
    df["fit"] = model(t, *popt)
    df["logabs"] = np.log(np.abs(df["y"]))
    means = df.groupby("second")["logabs"].mean()
    return np.array(popt), resid, np.array(means)
