import nbclient
import nbformat

CELLS = {
    "run": 'import evolvarium\nrun = evolvarium.train("ahhs", "pendulums", generations=3)\nrun',
    "policy": "run.champion",
    "history": "run.history",
    "scores": 'evolvarium.evaluate(run.champion, conditions=[{"n_agents": 1}, {"n_agents": 3}])',
    "watch": "evolvarium.watch(run.champion, seconds=0.3)",
    "results": (
        'options = {"ahhs": {"label": "<b>mine</b>"}}\n'
        'experiment = dict(task="pendulums", methods="ahhs", replicates=2, generations=1)\n'
        'evolvarium.compare(experiment | {"options": options, "episode_steps": 9}, "out")'
    ),
}


def test_a_notebook_shows_tables_a_curve_an_animation_and_progress(tmp_path):
    notebook = nbformat.v4.new_notebook(cells=[*map(nbformat.v4.new_code_cell, CELLS.values())])
    nbclient.execute(notebook, cwd=tmp_path, timeout=300)
    shown = {
        name: "".join(output.get("data", {}).get("text/html", "") for output in cell.outputs)
        for name, cell in zip(CELLS, notebook.cells, strict=True)
    }
    wanted = {
        "run": ['value="1.000"', "generation 3", "<th>upright</th>", "data:image/png"],
        "policy": ["ahhs on pendulums", "<th>generations</th>"],
        "history": ["<th>best_so_far</th>"],
        "scores": ["<th>condition 1</th>"],
        "watch": ["data:image/gif"],
        "results": ["2 of 2 runs", "<td>&lt;b&gt;mine&lt;/b&gt;</td>"],
    }
    assert [
        (name, text) for name in wanted for text in wanted[name] if text not in shown[name]
    ] == []
    assert shown["run"].count("<progress") == 1
