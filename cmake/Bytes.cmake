# cmake -DINPUT=FILE -DOUTPUT=FILE -P Bytes.cmake
file(READ ${INPUT} hex HEX)
string(REGEX REPLACE "(..)" "0x\\1,\n" bytes "${hex}")
file(WRITE ${OUTPUT} "${bytes}")
