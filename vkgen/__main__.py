from vkgen.cli import main

main(prog_name="vkgen")
