from defaults.results_files import gpu, merged, problem, tuning_database

from tunesmith.interposer.kernel_facts import KernelFacts, kernel_facts

SIZE = {"global_x": 64, "global_y": 2}


def test_a_saving_is_the_best_devices_gain_times_the_recorded_launches(tmp_path):
    launch = {"size": SIZE, "arguments": [], "launches": 10}
    recorded = {"folder": "", "programs": ["key"], "launches": [launch]}
    kernel = problem(sizes=[SIZE], recorded=recorded)
    databases = [
        tuning_database(tmp_path / f"{name}.db", gpu(name), {1: 9.0, 2: ms}, kernel, 2, SIZE)
        for name, ms in (("A", 8.0), ("B", 6.5))
    ]
    facts = [*kernel_facts(merged(tmp_path, databases))]
    assert facts == [KernelFacts(kernel.version, "gpu", 10, 1280, 25)]
