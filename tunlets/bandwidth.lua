return {
    summary = "More cores than the memory can feed",
    measure = {
        bound = "verdict.bound",
        memory_share = "verdict.memory_share",
        busy_cores = "verdict.busy_cores",
        core_gbs = "node.bandwidth_gbs.core",
        node_gbs = "node.bandwidth_gbs.node",
        ranks = "balance.ranks",
        mpi = "parallel.mpi?",
        openmp = "parallel.openmp?",
    },
    performance = {
        enough_cores = function(m)
            return math.ceil(m.node_gbs / m.core_gbs / m.memory_share)
        end,
    },
    when = function(m) return m.bound == "bandwidth" and m.busy_cores > 1.25 * m.enough_cores end,
    tune = {
        tasks = function(m) return m.mpi and m.ranks > m.enough_cores and m.enough_cores end,
        threads = function(m) return m.openmp and not m.mpi and m.enough_cores end,
        binding = "spread",
        advice = function(m)
            return ("About %d of its %.0f cores use all of the node's bandwidth. Spread that many over each " ..
                "node, and take more nodes or leave the rest to CPU-bound work."):format(m.enough_cores, m.busy_cores)
        end,
    },
}
