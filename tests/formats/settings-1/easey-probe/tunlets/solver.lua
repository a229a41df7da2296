return {
    summary = "Small blocks in our solver",
    measure = {
        cores = "host.cores",
        imbalance = "balance.rank_imbalance?",
        solve = { call = "solve", time = true, arguments = { [2] = "int" } },
    },
    performance = {
        share = function(m) return m.solve[1].seconds / m.solve[1].watched_seconds end,
        rows = function(m) return m.solve[1].arguments[2].sum / m.solve[1].calls end,
    },
    when = function(m) return m.rows < 100 and (m.imbalance or 0) < 0.5 end,
    tune = {
        tasks = 1,
        threads = function(m) return m.cores end,
        binding = "close",
        environment = function(m) return { SOLVER_BLOCK = m.solve[1].arguments[2].max } end,
        advice = function(m) return ("%.0f%% is in solve, on %.0f rows a call."):format(100 * m.share, m.rows) end,
    },
}
