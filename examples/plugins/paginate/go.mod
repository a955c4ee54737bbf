module ocarina-plugin

go 1.24
