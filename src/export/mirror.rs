//! Converts between a type of the export and the model's type that it stands for.

/// Implemented by the export's type.
pub trait Mirror {
    type Model;

    fn of(model: &Self::Model) -> Self;

    fn into_model(self) -> Self::Model;
}

impl<T: Mirror> Mirror for Option<T> {
    type Model = Option<T::Model>;

    fn of(model: &Self::Model) -> Self {
        model.as_ref().map(T::of)
    }

    fn into_model(self) -> Self::Model {
        self.map(T::into_model)
    }
}

impl<T: Mirror> Mirror for Vec<T> {
    type Model = Vec<T::Model>;

    fn of(model: &Self::Model) -> Self {
        model.iter().map(T::of).collect()
    }

    fn into_model(self) -> Self::Model {
        self.into_iter().map(T::into_model).collect()
    }
}

macro_rules! as_they_are {
    ($($plain:ty),*) => {$(
        impl Mirror for $plain {
            type Model = Self;

            fn of(model: &Self) -> Self {
                *model
            }

            fn into_model(self) -> Self {
                self
            }
        }
    )*};
}

as_they_are!(bool, u32, u64, i64);

/// Declares a type of the export whose fields or variants are named as the model's,
/// and its [`Mirror`]. If the model changes, this stops compiling, and the conversion
/// has to be written out.
macro_rules! mirrored {
    ($(#[$meta:meta])* struct $name:ident for $model:path {
        $($(#[$field_meta:meta])* $field:ident: $type:ty,)*
    }) => {
        #[derive(serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        $(#[$meta])*
        pub struct $name { $($(#[$field_meta])* pub $field: $type,)* }

        impl Mirror for $name {
            type Model = $model;

            fn of(model: &Self::Model) -> Self {
                Self { $($field: Mirror::of(&model.$field),)* }
            }

            fn into_model(self) -> Self::Model {
                Self::Model { $($field: self.$field.into_model(),)* }
            }
        }
    };
    ($(#[$meta:meta])* enum $name:ident for $model:path {
        $($(#[$variant_meta:meta])* $variant:ident $({ $($(#[$field_meta:meta])* $field:ident: $type:ty,)* })?,)*
    }) => {
        #[derive(serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        #[serde(rename_all = "kebab-case")]
        $(#[$meta])*
        pub enum $name { $($(#[$variant_meta])* $variant $({ $($(#[$field_meta])* $field: $type,)* })?,)* }

        impl Mirror for $name {
            type Model = $model;

            fn of(model: &Self::Model) -> Self {
                match model {
                    $(Self::Model::$variant $({ $($field),* })? => Self::$variant $({ $($field: Mirror::of($field)),* })?,)*
                }
            }

            fn into_model(self) -> Self::Model {
                match self {
                    $(Self::$variant $({ $($field),* })? => Self::Model::$variant $({ $($field: $field.into_model()),* })?,)*
                }
            }
        }
    };
}

pub(super) use mirrored;
