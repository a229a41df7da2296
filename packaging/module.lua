-- For Lmod: "module use PREFIX/share/modulefiles", then "module load easey-probe".
local prefix = myFileName():match("^(.*)/share/modulefiles/")
if not prefix then
    LmodError("this file finds easey-probe by its own place; add that with \"module use\" instead of copying it")
end

whatis("Says what limits a container, and which kind of node to run it on")
help("Start with \"easey-probe doctor\" and \"easey-probe run IMAGE\", or see \"man easey-probe\".")

prepend_path("PATH", pathJoin(prefix, "bin"))
-- man and bash-completion look beside each directory of PATH, unless these say where to.
for variable, directory in pairs({MANPATH = "share/man", XDG_DATA_DIRS = "share"}) do
    if os.getenv(variable) then
        prepend_path(variable, pathJoin(prefix, directory))
    end
end
