# What the shell of tests/docs/terminal.py runs in place of each of these programs.

# The real command, run by the test's own process, which has already imported everything.
closeout() {
    local status
    printf '%s\0' "$@" >"$EXCHANGE/arguments"
    env -0 >"$EXCHANGE/environment"
    echo >&"$CHANNEL"
    read -r status <&"$CHANNEL"
    cat "$EXCHANGE/stderr" >&2
    cat "$EXCHANGE/stdout"
    return "$status"
}

# These need an account and the network. They print synthetic output in the real format.
claude() {
    [[ $1 == mcp ]] && return
    echo '{"type": "result", "subtype": "success", "is_error": false, "session_id": "s1",
        "uuid": "r1", "duration_ms": 94000, "result": "Synthetic text.", "modelUsage":
        {"claude-sonnet-4-6": {"inputTokens": 90000, "outputTokens": 3000, "costUSD": 0.315}}}'
}

codex() {
    echo '{"type": "thread.started", "thread_id": "t1"}'
    echo '{"type": "turn.started"}'
    echo '{"type": "turn.completed", "usage": {"input_tokens": 40000, "output_tokens": 2000}}'
}

gh() {
    local now
    now=$(date -u +%FT%TZ)
    if [[ $* == *workflows* ]]; then
        echo '{"total_count": 1, "workflow_runs": [{"id": 4711, "name": "Review job",
            "run_attempt": 1, "status": "completed", "conclusion": "success",
            "run_started_at": "'"$now"'", "updated_at": "'"$now"'",
            "repository": {"full_name": "acme/api"}}]}'
    else
        echo '[{"url": "https://github.example/repos/acme/api/pulls/12", "number": 12,
            "created_at": "'"$now"'", "updated_at": "'"$now"'", "merged_at": "'"$now"'",
            "head": {"ref": "change", "sha": "9f2c1e7"}, "base": {"ref": "main"}}]'
    fi
}

# The tests are already installed and running, and the `demo` fixture has run the real demo.
make() {
    case $1 in
        install) mkdir -p .venv/bin && touch .venv/bin/activate ;;
        demo) cp -R "$DEMO" demo-data && closeout report --dir demo-data ;;
        test) ;;
        *) return 2 ;;
    esac
}

# A test must not create users, install packages or start services with systemctl.
sudo() { :; }
