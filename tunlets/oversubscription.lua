return {
    summary = "More busy threads than cores",
    measure = {
        working = "balance.threads?",
        started = "cpu.threads",
        processes = "balance.ranks?",
        cpus = "cpu.cpus",
        busy_cores = "verdict.busy_cores",
        waited_seconds = "cpu.runqueue_seconds",
        seconds = "run.seconds",
        mpi = "parallel.mpi?",
        openmp = "parallel.openmp?",
    },
    performance = {
        -- With very many threads, none gets enough samples to count as working.
        threads = function(m) return m.working or m.started end,
        tasks = function(m) return m.mpi and m.processes or 1 end,
        queued = function(m) return m.waited_seconds / m.seconds end,
    },
    when = function(m) return m.threads > m.cpus and m.queued > 0.25 * m.cpus and m.busy_cores > 0.5 end,
    tune = {
        tasks = function(m) return m.tasks > m.cpus and m.cpus end,
        threads = function(m) return m.openmp and math.max(1, m.cpus // m.tasks) end,
        advice = function(m)
            return ("Its %d threads take turns on %d core%s. Start one for each core%s."):format(
                m.threads, m.cpus, m.cpus == 1 and "" or "s",
                m.openmp and (": OMP_NUM_THREADS=%d"):format(math.max(1, m.cpus // m.tasks)) or "")
        end,
    },
}
