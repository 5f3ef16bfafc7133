# cmake -DNAME=name -P embed_fatbin.cmake: writes name.cpp, which defines `name_fatbin` as the bytes of name.fatbin.
file(READ ${NAME}.fatbin bytes HEX)
string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
file(WRITE ${NAME}.cpp "extern \"C\" {\nalignas(16) extern const char ${NAME}_fatbin[] = \"${bytes}\";\n}\n")
