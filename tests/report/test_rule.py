import pytest
from projects import Project
from report.runs import Page

SCALE = "kernel void KERNEL(global float* x) { x[get_global_id(0)] = FACTOR; }"
ARGUMENTS = {"x": {"count": "n"}}


@pytest.mark.slow
def test_a_run_reports_what_became_of_every_kernel(tmp_path):
    sources = {"mine": {"path": "kernels"}, "shelf": {"path": "shelf.cl", "tune": False}}
    project = Project(tmp_path, sources=sources)
    spec = {"parameters": {"FACTOR": [1, 2]}, "arguments": ARGUMENTS}
    project.add_kernel("good", SCALE, **spec)
    project.add_kernel("needy", SCALE, **spec, requires=["cl_none_such"])
    project.write("kernels/broken.cl", "kernel void broken(global float* x) { x[0] = ; }")
    project.write("shelf.cl", "kernel void spare(global float* x) { x[0] = 1; }")
    assert "The report is results/report.html" in project.run()
    page = Page(tmp_path / "results/report.html")
    assert "good n=256 spec cpu 1.00\N{MULTIPLICATION SIGN} baseline kept" in page.text("winners")
    assert "needy : not tuned, not supported . Tune it on a device" in page.text("next")
    assert "good wrong result 1 trial" in page.text("failures")
    for row in (
        "needy needy.cl not tuned not supported on cpu at n=256 the device lacks cl_none_such",
        "broken broken.cl not extracted does not compile",
        "good good.cl tuned",
        "spare shelf.cl embedded only",
    ):
        assert f"| {row}" in page.text("sources")

    before = page.path.read_bytes()
    page.path.unlink()
    project.run("results/report.html")
    assert page.path.read_bytes() == before


def test_a_run_that_tunes_nothing_says_so(tmp_path, snakemake):
    (tmp_path / "config.yaml").write_text("sources: {shelf: {path: shelf.cl, tune: false}}")
    (tmp_path / "shelf.cl").write_text("kernel void spare(global float* x) { x[0] = 1; }")
    snakemake(tmp_path, "results/report.html")
    page = Page(tmp_path / "results/report.html")
    assert "No kernel of the sources was tuned" in page.text("summary")
    assert "1 embedded only" in page.text("sources")
    assert not page.scripts
