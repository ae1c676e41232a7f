//! Pooling each gene's effects over studies.

#[pyo3::pymodule]
pub mod pooling {
    use cdep_core::pooling::{self as kernel, Scale};
    use numpy::{IntoPyArray, PyArray2, PyReadonlyArray1, PyReadonlyArray2};
    use pyo3::prelude::*;

    use crate::runtime::Runtime;

    type Rows<'py> = Bound<'py, PyArray2<f32>>;
    /// The fields of a `kernel::Prior`. Python only carries them from one call to the next.
    type Fitted = (f32, Vec<f32>, Vec<Weights>, Option<(usize, f32)>, f32);
    type Weights = [f32; kernel::TAUS.len()];

    #[derive(FromPyObject)]
    struct Estimates<'py> {
        effect: PyReadonlyArray2<'py, f32>,
        error: PyReadonlyArray2<'py, f32>,
        z: PyReadonlyArray2<'py, f32>,
        information: PyReadonlyArray2<'py, f32>,
    }

    impl Estimates<'_> {
        fn view(&self) -> kernel::Estimates<'_> {
            kernel::Estimates {
                effect: self.effect.as_array(),
                error: self.error.as_array(),
                z: self.z.as_array(),
                information: self.information.as_array(),
            }
        }
    }

    #[derive(FromPyObject)]
    enum Moderator<'py> {
        Subgroups(PyReadonlyArray1<'py, u16>),
        Slope(PyReadonlyArray1<'py, f32>),
    }

    impl From<Moderator<'_>> for kernel::Moderator {
        fn from(moderator: Moderator) -> Self {
            match moderator {
                Moderator::Subgroups(subgroups) => Self::Subgroups(subgroups.as_array().to_vec()),
                Moderator::Slope(numbers) => Self::Slope(numbers.as_array().to_vec()),
            }
        }
    }

    fn packed(prior: kernel::Prior) -> Fitted {
        let contrary = prior.contrary.map(|it| (it.study, it.share));
        (
            prior.typical,
            prior.factors,
            prior.weights,
            contrary,
            prior.inflation,
        )
    }

    fn unpacked((typical, factors, weights, contrary, inflation): Fitted) -> kernel::Prior {
        kernel::Prior {
            typical,
            factors,
            weights,
            contrary: contrary.map(|(study, share)| kernel::Contrary { study, share }),
            inflation,
        }
    }

    #[pymodule_export]
    const TAUS: [f32; kernel::TAUS.len()] = kernel::TAUS;

    /// The priors for the scores and for the effects.
    #[pyfunction]
    fn fit(
        py: Python<'_>,
        sample: Estimates,
        typical: f32,
        runtime: Runtime,
    ) -> PyResult<(Fitted, Fitted)> {
        let sample = sample.view();
        runtime.run(py, |job| {
            let fit = |scale| kernel::fit(&sample, (scale, typical), None, job).map(packed);
            let (scores, effects) = rayon::join(|| fit(Scale::Score), || fit(Scale::Effect));
            Ok((scores?, effects?))
        })
    }

    #[pyfunction]
    fn fit_residual(
        py: Python<'_>,
        sample: Estimates,
        typical: f32,
        moderator: Moderator,
        runtime: Runtime,
    ) -> PyResult<Fitted> {
        let (sample, moderator) = (sample.view(), moderator.into());
        runtime.run(py, |job| {
            kernel::fit(&sample, (Scale::Effect, typical), Some(&moderator), job).map(packed)
        })
    }

    macro_rules! given_the_prior {
        ($name:ident) => {
            #[pyfunction]
            fn $name<'py>(
                py: Python<'py>,
                block: Estimates,
                prior: Fitted,
                runtime: Runtime,
            ) -> PyResult<Rows<'py>> {
                let (block, prior) = (block.view(), unpacked(prior));
                let rows = runtime.run(py, |job| kernel::$name(&block, &prior, job))?;
                Ok(rows.into_pyarray(py))
            }
        };
    }
    given_the_prior!(effects);
    given_the_prior!(shares);
    given_the_prior!(scores);
    given_the_prior!(scores_without_each);

    #[pymodule_init]
    fn add_functions(module: &Bound<'_, PyModule>) -> PyResult<()> {
        module.add_function(wrap_pyfunction!(effects, module)?)?;
        module.add_function(wrap_pyfunction!(shares, module)?)?;
        module.add_function(wrap_pyfunction!(scores, module)?)?;
        module.add_function(wrap_pyfunction!(scores_without_each, module)?)
    }

    #[pyfunction]
    fn moderate<'py>(
        py: Python<'py>,
        block: Estimates,
        moderator: Moderator,
        prior: Fitted,
        runtime: Runtime,
    ) -> PyResult<Rows<'py>> {
        let (block, moderator, prior) = (block.view(), moderator.into(), unpacked(prior));
        let rows = runtime.run(py, |job| kernel::moderate(&block, &moderator, &prior, job))?;
        Ok(rows.into_pyarray(py))
    }
}
