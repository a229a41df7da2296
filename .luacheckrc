std = "lua54"
max_line_length = 125
files["slurm"] = { std = "min", read_globals = { "slurm" }, globals = { "slurm_job_submit", "slurm_job_modify" } }
