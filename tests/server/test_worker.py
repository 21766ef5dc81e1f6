"""The process that runs the flows under `serve`."""

from tests.serving import alive, ask, ended_run, run_flow, start_flow, wait_for


def worker_of(served):
    def found():
        family = alive(served.process.children(recursive=True))
        return [process for process in family if "ghvae.server.worker" in process.cmdline()]

    (worker,) = wait_for(found, 120, 0.2)
    return worker


def running_poll(served):
    """A poll that goes on for as long as the caller holds the home."""
    ours = {"id": {"any_": [start_flow(served.api, "ingest")]}}

    def is_running():
        return ask(f"{served.api}/flow_runs/filter", flow_runs=ours)[0]["state_type"] == "RUNNING"

    wait_for(is_running, 300, 0.2)
    return ours


def test_polls_share_a_process_until_one_is_cancelled_or_killed(served):
    assert run_flow(served.api, "ingest")["type"] == "COMPLETED"
    first = worker_of(served)
    with served.home.locked():
        cancelled = running_poll(served)
        assert worker_of(served) == first
        url = f"{served.api}/flow_runs/{cancelled['id']['any_'][0]}/set_state"
        ask(url, state={"type": "CANCELLING"})
        assert ended_run(served.api, cancelled)["state_type"] == "CANCELLED"
        assert first not in alive([first])

        killed = running_poll(served)
        worker_of(served).kill()
        assert ended_run(served.api, killed)["state_type"] == "CRASHED"

    def listed():
        with served.home.reading() as db:
            return db.rows("from runs where prefect_run_id = ?", killed["id"]["any_"])

    (run,) = wait_for(listed, 120, 0.2)
    assert run["outcome"] == "failed" and "without telling" in run["message"]
