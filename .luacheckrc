std = "lua54"
max_line_length = 125
files["slurm"] = { std = "min", read_globals = { "slurm" }, globals = { "slurm_job_submit", "slurm_job_modify" } }
files["packaging"] = { read_globals = { "myFileName", "LmodError", "whatis", "help", "prepend_path", "pathJoin" } }
