"""Why each of NumPy's tests may fail. docs/numpy-tests.md explains the classes to users.

A failure that no rule here explains may be a wrong value, and fails the run.
"""

import fnmatch
import re

# Failures whose message shows that no wrong value was given.
BY_MESSAGE = {
    "warning": r"DID NOT WARN|No warning raised|does not detect floating-point errors",
    "other error": r"Regex pattern did not match|\" does not match \"",
    "accepted": r"DID NOT RAISE|Error not raised",
    "type": r"assert_\(consistent_subclass\(",
}

# For each class and file, the tests that fail for that reason. Add one only after reading it.
BY_TEST = {
    "warning": {
        "_core/test_numeric": """TestFloatExceptions::test_warnings TestIsclose::test_tol_warnings
            TestNonarrayArgs::test_mean TestNonarrayArgs::test_std TestNonarrayArgs::test_var""",
        "_core/test_umath": "TestLog2::test_log2_special",
        "lib/test_function_base": "TestMedian::test_empty",
        "lib/test_nanfunctions": """*MeanVarStd::test_ddof_too_big *MeanVarStd::test_empty
            *Median::test_empty *Percentile::test_empty""",
    },
    "other error": {
        "_core/test_indexing": "*::test_broadcast_error_reports_correct_shape",
        "lib/test_shape_base": "TestPutAlongAxis::test_invalid",
    },
    "type": {
        "_core/test_indexing": "TestSubclasses::test_basic",
        "_core/test_numeric": """TestNonzero::test_return_type TestIsclose::test_non_finite_scalar
            TestRequire::test_ensure_array""",
        "_core/test_umath": """TestSpecialMethods::test_priority *::test_wrap_out
            *::test_ufunc_override *::test_ufunc_override_methods *::test_ufunc_override_where""",
        "lib/test_function_base": "TestDiff::test_n TestQuantile::test_correct_quantile_value",
        "lib/test_shape_base": """TestSqueeze::test_basic *::test_axis_insertion_ma
            TestApplyAlongAxis::test_subclass_preservation""",
        "lib/test_stride_tricks": "test_subclasses",
        "lib/test_type_check": """TestImag::test_real TestNanToNum::test_integer
            TestNanToNum::test_float TestNanToNum::test_complex_*""",
        "lib/test_ufunclike": "TestUfunclike::test_scalar",
        "linalg/test_linalg": "*::test_0_size TestDet::test_zero",
    },
    "layout": {
        "_core/test_einsum": "TestEinsum::test_output_order",
        "_core/test_indexing": "TestIndexing::test_memory_order",
        "lib/test_stride_tricks": "test_writeable",
    },
    "rounding": {
        "_core/test_function_base": "*space::test_subclass TestLinspace::test_denormal_numbers",
        "_core/test_umath": "TestPower::test_power_complex test_memoverlap_accumulate_symmetric",
    },
    "complex infinity": {
        "_core/test_umath": """TestDivision::test_zero_division_complex TestPower::test_power_zero
            TestSign::test_sign_complex""",
    },
    "array API": {"_core/test_numeric": "TestClip::test_clip_property"},
    "stream": {
        "lib/test_histograms": "*::test_scott_vs_stone",
        "random/test_smoke": "*::test_integers_broadcast TestDefaultRNG::test_default_is_pcg64",
    },
    "internals": {
        "_core/test_indexing": "TestMultiIndexingAutomated::*",
        "_core/test_item_selection": "TestTake::test_refcounting",
        "_core/test_numeric": "TestBroadcast::test_broadcast_*",
        "_core/test_umath": "TestSpecialMethods::test_ufunc_docstring",
        "lib/test_nanfunctions": "test__nan_mask test__replace_nan",
    },
}


def classify(file, failure):
    for reason, files in BY_TEST.items():
        name = failure.test.partition("[")[0]
        if any(fnmatch.fnmatchcase(name, x) for x in files.get(file, "").split()):
            return reason
    for reason, pattern in BY_MESSAGE.items():
        if re.search(pattern, failure.error):
            return reason
    return "refusal" if failure.raised_by_us else "unexplained"
