// Prints a variant's interface, and writes its module to a file: vkgen build && rustc main.rs && ./main NAME FILE

#[allow(dead_code)]
#[path = "out/custom/shaders.rs"]
mod shaders;

fn main() -> std::io::Result<()> {
    let arguments: Vec<String> = std::env::args().collect();
    let variant = shaders::find(&arguments[1]).expect("no such variant");
    for binding in variant.bindings {
        println!("{}.{} {}: {}", binding.set, binding.binding, binding.name, binding.descriptor_type);
    }
    println!("{} bytes of push constants", std::mem::size_of::<shaders::fill_f32::Push>());
    std::fs::write(&arguments[2], variant.spirv.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<u8>>())
}
