//! Trains a small network on XOR, on the best device that this libtorch has. Then saves it as
//! TorchScript, and loads it again.

use tch::nn::{self, Module, OptimizerConfig};
use tch::{CModule, Device, Reduction, TchError, Tensor};

fn main() -> Result<(), TchError> {
    let device = if tch::utils::has_mps() {
        Device::Mps
    } else {
        Device::cuda_if_available()
    };
    tch::manual_seed(0);

    let inputs = Tensor::from_slice2(&[[0f32, 0.], [0., 1.], [1., 0.], [1., 1.]]).to(device);
    let targets = Tensor::from_slice2(&[[0f32], [1.], [1.], [0.]]).to(device);

    let mut weights = nn::VarStore::new(device);
    let model = nn::seq()
        .add(nn::linear(
            weights.root() / "hidden",
            2,
            16,
            Default::default(),
        ))
        .add_fn(Tensor::tanh)
        .add(nn::linear(
            weights.root() / "output",
            16,
            1,
            Default::default(),
        ));
    let loss = || model.forward(&inputs).mse_loss(&targets, Reduction::Mean);

    let before = f32::try_from(loss())?;
    let mut optimizer = nn::Adam::default().build(&weights, 0.02)?;
    for _ in 0..300 {
        optimizer.backward_step(&loss());
    }
    let after = f32::try_from(loss())?;

    println!("{device:?}: the loss fell from {before:.4} to {after:.1e}");
    assert!(after < 1e-3, "the model did not learn");

    // A trace can only hold weights that need no gradient.
    weights.freeze();
    let mut forward = |given: &[Tensor]| vec![model.forward(&given[0])];
    CModule::create_by_tracing("Xor", "forward", &[inputs.zeros_like()], &mut forward)?
        .save("xor.pt")?;
    let answers = CModule::load_on_device("xor.pt", device)?.forward_ts(&[&inputs])?;
    assert!(answers.round().equal(&targets), "the loaded model is wrong");
    println!("xor.pt gives the right answers");
    Ok(())
}
